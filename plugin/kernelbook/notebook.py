"""Exhibits in Jupyter, written as a page would write them."""

from kernelbook.document import Exhibit
from kernelbook.render.assets import style_sheet
from kernelbook.render.exhibits import ExhibitWriter


def notebook_html(exhibit: Exhibit) -> str:
    content = ExhibitWriter("en").write(exhibit)
    return f'<style>{style_sheet()}</style><div class="kb-block">{content}</div>'
