"""Translations, numbers and references."""

import re

from sites import fence, python

COUNTED = "open('../runs', 'a').write('x');"
TABLE = "from kernelbook import *\nTable([[1]], [Text(en='rate', ja='率')])"


def test_an_article_runs_once_and_shows_each_language_its_labels(site):
    site.configure(bilingual=True)
    site.page(python(f"{COUNTED}\nx = 3", "#a") + fence("use #b") + "`{python} x`", "index.en.md")
    site.page(
        fence("use #a") + python(TABLE, '#b caption="見出し"') + "`{python} x + 1`個", "index.ja.md"
    )
    site.build("--strict")
    assert (site.root / "runs").read_text() == "x"
    assert '<th scope="col" class="kb-numeric">rate</th>' in site.html()
    assert '<th scope="col" class="kb-numeric">率</th>' in site.html("ja/index.html")
    assert "4個" in site.text("ja/index.html")


def test_repeated_blocks_run_once_and_agree(site):
    site.configure(bilingual=True)
    text = python(f"import random\n{COUNTED}") + "=`{python} random.random()`="
    site.page(text, "index.en.md")
    site.page(text.replace("\n", "\r\n"), "index.ja.md")
    site.build("--strict")
    assert (site.root / "runs").read_text() == "x"
    assert re.search(r"=0\.\d+=", site.text())[0] in site.text("ja/index.html")


def test_a_page_with_its_own_blocks_sees_only_what_it_shows(site):
    site.configure(bilingual=True)
    site.page(python("x = 1") + python("x = 2") + python("x"), "index.en.md")
    site.page(python("x = 1") + python("x"), "index.ja.md")
    site.build()
    assert (site.printed(), site.printed("ja/index.html")) == (["2"], ["1"])


def test_a_translations_values_follow_the_blocks_that_it_cannot_place(site):
    site.configure(bilingual=True)
    first, hidden = python("x = 1", "#a"), python("x, y = 2, 3", "code=hidden")
    site.page(first + "=`{python} x`\n\n" + hidden + "=`{python} x`", "index.en.md")
    site.page(fence("use #a") + "=`{python} x`=`{python} x`=`{python} y`", "index.ja.md")
    assert "1 run" in site.build("--strict")
    assert "=1=2=3" in site.text("ja/index.html")


def test_a_claim_that_fails_only_in_a_translation_names_it(site):
    site.configure(bilingual=True)
    site.page(fence("math assume", "x > 0") + fence("math check #a", "|x| = x"), "index.en.md")
    site.page(fence("math assume", "x < 0") + fence("use #a"), "index.ja.md")
    assert "as placed at docs/index.ja.md:5" in site.fail()


def test_one_id_with_two_bodies_fails_and_a_gap_warns(site):
    site.configure(bilingual=True)
    site.page(python("1", "#a") + python("2", "#b"), "index.en.md")
    site.page("\n" + python("3", "#a"), "index.ja.md")
    log = site.fail()
    assert "index.ja.md:2: #a differs from the block of that id at docs/index.en.md:1" in log
    site.page(fence("use #a"), "index.ja.md")
    assert re.search("WARNING.*index.ja.md:1: the block #b", site.build())


def test_a_failure_is_reported_once_where_it_is_written(site):
    site.configure(bilingual=True)
    site.page(fence("use #a"), "index.en.md")
    site.page("\n" + python("1 / 0", "#a"), "index.ja.md")
    log = site.fail()
    assert "index.ja.md:3" in log
    assert "1 problem;" in log


def test_references_are_numbered_in_the_readers_language(site):
    site.configure(bilingual=True)
    blocks = {
        "one": ("math check", "1 + 1 = 2"),
        "two": ("math check", "2 + 2 = 4"),
        "rates": ("python exec", TABLE),
        "curve": ("python exec", "Plot([0, 1], [0, 1])"),
    }
    links = "[](#two), [](#rates), [](#curve)."
    written = "".join(fence(f"{info} #{name}", body) for name, (info, body) in blocks.items())
    site.page(links + "\n\n" + written, "sub/a.en.md")
    site.page(links + "\n\n" + "".join(fence(f"use #{name}") for name in blocks), "sub/a.ja.md")
    for language in ("en", "ja"):
        site.page("[](sub/a.md#two)\n\n" + fence("claims list"), f"index.{language}.md")
    site.build("--strict")
    assert "Equation (2), Table 1, Figure 1." in site.text("sub/a/index.html")
    assert "式 (2), 表 1, 図 1." in site.text("ja/sub/a/index.html")
    assert (
        len(re.findall(r'href="sub/a/#two">(<span[^>]*>)?式 \(2\)', site.html("ja/index.html")))
        == 2
    )
    assert "2 proved, 0 tested" in site.text()


def test_an_untranslated_page_is_shown_with_a_notice(site):
    site.configure(bilingual=True, extra="nav: [index.md, only.md]")
    site.page(python("print(1)") + "[](only.md#a)", "index.en.md")
    site.page(python(TABLE, "#a"), "only.ja.md")
    site.build("--strict")
    assert site.printed("ja/index.html") == ["1"]
    assert "翻訳されていない" in site.text("ja/index.html")
    assert "kb-notice" not in site.html() + site.html("ja/only/index.html")
    assert re.search("not been translated.*率", site.text("only/index.html"), re.DOTALL)


def test_languages_may_be_folders(site):
    site.configure(bilingual=True)
    config = site.root / "mkdocs.yml"
    config.write_text(config.read_text().replace("i18n:", "i18n:\n      docs_structure: folder"))
    site.page(python(TABLE, "#a"), "en/index.md")
    site.page(fence("use #a") + "[](#a)", "ja/index.md")
    assert "1 run" in site.build("--strict")
    assert "表 1" in site.text("ja/index.html")


def test_a_site_in_one_language_needs_no_i18n(site):
    site.configure(theme="{name: material, language: ja}")
    site.page(fence("math check #a", "1 + 1 = 2") + "[](#a)")
    site.build("--strict")
    assert "式 (1)" in site.text()
    assert "証明済み" in site.text()
