// Answers a theme's search box in place of its web worker, which cannot start from file:// and
// has to guess where Japanese words end. This looks for the query in the text itself.
(() => {
  const ROOT = new URL("../../", document.currentScript.src);
  const CJK = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Hangul}\\p{sc=Thai}ー";
  const UNSPACED = new RegExp(`[${CJK}]`, "u");
  const GAP = new RegExp(`(?<=[${CJK}、。]) (?=[${CJK}、。])`, "gu");
  const LETTER = `(?![${CJK}])[\\p{L}\\p{N}]`;
  const RUN = new RegExp(
    `\\p{sc=Han}+|\\p{sc=Katakana}[\\p{sc=Katakana}ー]*|\\p{sc=Hiragana}[\\p{sc=Hiragana}ー]*|` +
      `\\p{sc=Hangul}+|\\p{sc=Thai}+|(?:${LETTER}\\p{M}*|(?<=\\d)\\.(?=\\d))+`,
    "gu",
  );
  const IS_LETTER = new RegExp(LETTER, "u");
  const HIRAGANA = /^\p{sc=Hiragana}/u;
  const PLURAL = /(?<=\p{L}{4})(ies|y)$|(?<=ss|x|ch|sh)es$|(?<=\p{L}{3}[^sui])s$/iu;
  const TEASER = 220; // characters
  const LONGEST_WORD = 12;

  // Text

  const foldedForms = new Map();

  // Ignores case, width, accents and the kind of kana. Lengths are kept, so positions carry over.
  function fold(text) {
    return text.replace(/[A-Z\u00c0-\u309f\uff00-\uffef]/g, (character) => {
      if (!foldedForms.has(character)) {
        const plain = character.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize();
        const kana = plain.replace(/[ぁ-ゖ]/, (c) => String.fromCharCode(c.charCodeAt() + 0x60));
        const form = kana.toLowerCase();
        foldedForms.set(character, form.length === 1 ? form : character);
      }
      return foldedForms.get(character);
    });
  }

  function plainText(html) {
    const spaced = html.replace(/<\/(p|li|pre)>/g, " ").replace(/<sup>/g, "^");
    const box = document.createElement("textarea");
    box.innerHTML = spaced.replace(/<[^>]*>/g, "");
    return box.value;
  }

  const tidy = (text) => text.replace(/[\u200b¶]/g, "").replace(/\s+/g, " ").replace(GAP, "").trim();
  const escaped = (text) => text.replace(/[&<>]/g, (c) => `&#${c.charCodeAt()};`);

  // Where `term` stands in `text`. In a language with spaces it has to begin a word.
  function places(text, term) {
    const anywhere = UNSPACED.test(term) || !IS_LETTER.test(term[0]);
    const found = [];
    for (let at = text.indexOf(term); at >= 0; at = text.indexOf(term, at + term.length)) {
      if (anywhere || !at || !IS_LETTER.test(text[at - 1])) found.push(at);
    }
    return found;
  }

  // The index

  function readPages({ config, docs }, readText) {
    const { folders, untranslated } = config.kernelbook;
    const folderOf = (path) => folders.find((folder) => path.startsWith(folder)) ?? "";
    const own = folderOf(location.pathname.slice(ROOT.pathname.length));
    const borrowed = new Set(untranslated);
    const pages = new Map();
    for (const entry of docs) {
      const path = entry.location.split("#")[0];
      const folder = folderOf(path);
      // An untranslated page is listed once: where the reader's own language shows it.
      if (folder !== own && (borrowed.has(path) || borrowed.has(own + path.slice(folder.length)))) continue;
      if (!pages.has(path)) {
        pages.set(path, { path, sections: [], rank: folder !== own ? 0 : borrowed.has(path) ? 1 : 2 });
      }
      const [title, text] = [tidy(plainText(entry.title)), tidy(readText(entry.text))];
      const heading = fold([title, ...(entry.tags ?? [])].join(" "));
      pages.get(path).sections.push({ ...entry, title, text, heading, body: fold(text) });
    }
    return [...pages.values()];
  }

  // Searching

  const holds = (section, term) => places(section.heading, term)[0] >= 0 || places(section.body, term)[0] >= 0;

  // A compound as words that the site does use, longest first: 共役事前分布 for 共役な事前分布.
  function knownPieces(run, isKnown) {
    if (isKnown(run)) return [run];
    for (let cut = Math.min(run.length - 2, LONGEST_WORD); cut >= 2; cut--) {
      if (!isKnown(run.slice(0, cut))) continue;
      const rest = knownPieces(run.slice(cut), isKnown);
      return rest && [run.slice(0, cut), ...rest];
    }
    return null;
  }

  // A word is cut wherever its script changes, and the hiragana between the pieces are dropped.
  function termsOf(query, pages) {
    const isKnown = (term) => pages.some((page) => page.sections.some((s) => holds(s, fold(term))));
    const terms = query.split(" ").flatMap((word) => {
      const runs = word.match(RUN) ?? [];
      const content = runs.filter((run) => !HIRAGANA.test(run));
      return (content.length ? content : runs).flatMap((run) => {
        if (!UNSPACED.test(run)) return [run.replace(PLURAL, "")];
        const stem = run.replace(/(?<=...)ー$/, "");
        return knownPieces(stem, isKnown) ?? [stem];
      });
    });
    // The `s` of "Bayes's" is no term, and a query of signs alone is one.
    const kept = terms.filter((term, at) => !(at && term === "s"));
    return [...new Set((kept.length || !query ? kept : [query]).map(fold))];
  }

  function weight(section, term) {
    const inBody = places(section.body, term).length;
    const inHeading = places(section.heading, term).length && 6 + (6 * term.length) / section.heading.length;
    return inHeading + (inBody && 1 + Math.log(inBody));
  }

  // The pages that hold every term, best first, each with its matching sections, best first.
  function search(pages, typed) {
    const query = typed.normalize("NFKC").replace(/\s+/g, " ").trim();
    const terms = termsOf(query, pages);
    const phrase = fold(query.replace(GAP, ""));
    const results = [];
    for (const page of terms.length ? pages : []) {
      if (!terms.every((term) => page.sections.some((section) => holds(section, term)))) continue;
      const hits = page.sections.flatMap((section, position) => {
        const weights = terms.map((term) => weight(section, term));
        const share = weights.filter(Boolean).length / terms.length;
        const sum = weights.reduce((a, b) => a + b) / terms.length + 3 * weight(section, phrase);
        const merit = sum * share ** 2 * (position ? 1 : 1.5) * (section.boost ?? 1);
        // On Enter, Material opens the highest score, so the language has to be part of it.
        const score = 1000 * (page.rank + merit / (merit + 20));
        return share ? [{ section, score, share, weights }] : [];
      });
      const fullest = Math.max(...hits.map((hit) => hit.share));
      const best = hits.filter((hit) => hit.share === fullest).sort((a, b) => b.score - a.score);
      results.push({ page, hits: best });
    }
    return { terms, phrase, results: results.sort((a, b) => b.hits[0].score - a.hits[0].score) };
  }

  function teaser({ text, body }, terms, phrase) {
    const first = [phrase, ...terms].map((term) => places(body, term)[0]).find((at) => at >= 0) ?? 0;
    const length = UNSPACED.test(text) ? TEASER / 2 : TEASER;
    let start = Math.max(0, first - Math.floor(length / 3));
    const boundary = text.slice(start, first).search(/[ 、。]/);
    if (start) start += boundary + 1;
    const shown = text.slice(start, start + length);
    const isCut = start + length < text.length;
    return `${start ? "…" : ""}${isCut ? `${shown.replace(/ [a-z]*$/i, "")}…` : shown}`;
  }

  function marked(text, terms) {
    const body = fold(text);
    const spans = terms.flatMap((term) =>
      places(body, term).map((at) => {
        let end = at + term.length;
        while (!UNSPACED.test(term) && IS_LETTER.test(body[end] ?? "")) end++;
        return [at, end];
      }),
    );
    let [html, done] = ["", 0];
    for (const [start, end] of spans.sort((a, b) => a[0] - b[0] || b[1] - a[1])) {
      if (start < done) continue;
      html += `${escaped(text.slice(done, start))}<mark>${escaped(text.slice(start, end))}</mark>`;
      done = end;
    }
    return (html + escaped(text.slice(done))).replaceAll("</mark><mark>", "");
  }

  // The themes

  function materialAnswer(pages, query) {
    const { terms, phrase, results } = search(pages, query);
    const item = ({ section, score = 0, weights }) => ({
      location: section.location,
      title: marked(section.title, [phrase, ...terms]),
      text: marked(teaser(section, terms, phrase), [phrase, ...terms]),
      tags: section.tags,
      terms: Object.fromEntries(terms.map((term, at) => [term, !weights || weights[at] > 0])),
      score,
    });
    const items = results.map(({ page, hits }) => {
      const hasTop = hits.some((hit) => hit.section.location === page.path);
      const top = { section: { ...page.sections[0], location: page.path } };
      return [...hits, ...(hasTop ? [] : [top])].map(item);
    });
    const best = results[0]?.hits[0].section;
    const words = best ? (`${best.heading} ${best.body}`.match(RUN) ?? []) : [];
    return { items, suggest: words.filter((word) => word.startsWith(terms.at(-1))).slice(0, 1) };
  }

  function material() {
    const [SETUP, READY, RESULT] = [0, 1, 3];
    let index, pages;
    return ({ type, data }) => {
      if (type === SETUP) {
        index = data;
        return [{ type: READY }];
      }
      if (!data.trim()) return [{ type: RESULT, data: { items: [] } }];
      pages ??= readPages(index, plainText);
      return [{ type: RESULT, data: materialAnswer(pages, data) }];
    };
  }

  async function loadIndex() {
    const url = new URL("search/search_index.js", ROOT);
    if (location.protocol !== "file:") return (await fetch(`${url}on`)).json();
    await new Promise((onload) => document.head.append(Object.assign(document.createElement("script"), { src: url, onload })));
    return window.__index;
  }

  function mkdocs() {
    let loading;
    return async ({ init, query }) => {
      // Two characters make a word in Japanese, and so may one.
      if (init) return [{ config: { min_search_length: 1 } }, { allowSearch: true }];
      loading ??= loadIndex().then((index) => readPages(index, String));
      const { terms, phrase, results } = search(await loading, query);
      const listed = results.flatMap(({ page, hits }) => {
        // The entry for a page repeats the text of all its sections.
        const parts = hits.filter((hit) => hit.section.location !== page.path);
        return (parts.length ? parts : hits).slice(0, 3).map(({ section }) => ({
          location: section.location,
          title: [...new Set([page.sections[0].title, section.title])].join(" › "),
          summary: teaser(section, terms, phrase),
        }));
      });
      return [{ results: listed }];
    };
  }

  const parsed = new Promise((done) => addEventListener("DOMContentLoaded", done));

  // Material's search is a dialog with no name for a screen reader to announce.
  parsed.then(() => {
    const box = document.querySelector(".md-search__input");
    box?.closest("[role=dialog]")?.setAttribute("aria-label", box.getAttribute("aria-label"));
  });

  function standIn(answer) {
    const worker = new EventTarget();
    worker.postMessage = async (message) => {
      await parsed; // a theme's search box may come after its script
      for (const data of await answer(message)) {
        const event = new MessageEvent("message", { data });
        worker.onmessage?.(event);
        worker.dispatchEvent(event);
      }
    };
    return worker;
  }

  window.Worker = new Proxy(Worker, {
    construct(...call) {
      const url = String(call[1][0]);
      if (/\/workers\/search\.[^/]*js$/.test(url)) return standIn(material());
      return /\bsearch\/worker\.js$/.test(url) ? standIn(mkdocs()) : Reflect.construct(...call);
    },
  });

  // The themes wait for a key, but a word that is pasted or picked from an IME's list has none.
  addEventListener("input", ({ target }) => {
    if (target.matches(".md-search__input, #mkdocs-search-query")) target.dispatchEvent(new KeyboardEvent("keyup"));
  });
})();
