import re
import subprocess
import zipfile
from xml.etree import ElementTree

import numpy as np
import pypdfium2

MARGIN = 2.3 / 2.54 * 72  # points


def complaints(pdflatex, path):
    """The errors and overfull lines from compiling a file."""
    command = [pdflatex, "-interaction=nonstopmode", "-no-shell-escape", path.name]
    if "ref{" in path.read_text():
        subprocess.run([*command[:-1], "-draftmode", path.name], cwd=path.parent, capture_output=True)
    log = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace").stdout
    assert path.with_suffix(".pdf").exists(), log[-2000:]
    return re.findall(
        r"^(?:!|Overfull \\[hv]box|LaTeX Warning: Reference|LaTeX Warning: Label .* multiply).*\n.*",
        log,
        re.MULTILINE,
    )


def beyond_the_margin(path):
    """The pages of a PDF that have ink in a side margin. Typst hangs punctuation a little way into it."""
    edge = int(MARGIN) - 4
    pages = (np.asarray(page.render(grayscale=True).to_numpy()) for page in pypdfium2.PdfDocument(path))
    return [k for k, page in enumerate(pages, 1) if min(page[:, :edge].min(), page[:, -edge:].min()) < 200]


def text_of(path):
    if path.suffix == ".docx":
        return "".join(ElementTree.fromstring(zipfile.ZipFile(path).read("word/document.xml")).itertext())
    return " ".join(
        " ".join(page.get_textpage().get_text_range().split()) for page in pypdfium2.PdfDocument(path)
    )
