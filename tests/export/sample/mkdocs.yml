# Everything here that can call out to the network is left on.
site_name: Field Notes
site_description: Counting & checking
site_author: The Field Notes authors
site_url: https://notes.example/field/
repo_url: https://github.com/example/field-notes

theme:
  name: material
  features: [navigation.instant, search.highlight, search.suggest]

extra:
  analytics: { provider: google, property: G-0 }
extra_css: [extra.css]
extra_javascript: [https://cdn.example/widget.js]

markdown_extensions:
  - admonition
  - attr_list
  - footnotes
  - pymdownx.details
  - pymdownx.superfences
  - pymdownx.tabbed: { alternate_style: true }
  - pymdownx.tasklist: { custom_checkbox: true }
  - toc: { permalink: true }

plugins:
  - offline
  - search
  - i18n:
      languages:
        - { locale: en, name: English, default: true }
        - locale: ja
          name: 日本語
          site_name: 野帳
          site_description: 数えて、確かめる
          nav_translations: { Guide: 手引き, Deeper: 発展 }
  - kernelbook

nav:
  - index.md
  - Guide:
      - guide/counts.md
      - Deeper:
          - 圏論.md
  - Elsewhere: https://elsewhere.example/
