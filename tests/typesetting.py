import re
import subprocess


def complaints(pdflatex, path):
    """The errors and overfull lines from compiling a file."""
    command = [pdflatex, "-interaction=nonstopmode", "-no-shell-escape", path.name]
    log = subprocess.run(command, cwd=path.parent, capture_output=True, text=True, errors="replace").stdout
    assert path.with_suffix(".pdf").exists(), log[-2000:]
    return re.findall(r"^(?:!|Overfull \\hbox|LaTeX Warning: Label .* multiply).*\n.*", log, re.MULTILINE)
