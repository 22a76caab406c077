"""Where dollar signs delimit mathematics, in prose and in labels alike."""

# No space just inside the dollars and no digit just after them, so `$5 or $10` is money.
INLINE_MATH = r"""
    \$(?![\s$])
    (?P<inline>(?:\\(?:text|mbox)\{[^{}\n]*\}|\\.|[^$`\\\n]|\n(?![ \t>]*\n))++)
    (?:(?<!\s)|(?<=\\[ ]))\$(?![0-9])
"""
