"""The rendered chapters and the docs as linked static pages, laid out as in the repository."""

import os
import re
import shutil
from html import escape
from pathlib import Path
from string import Template
from urllib.parse import urlsplit

import nbformat
from bs4 import BeautifulSoup
from nbconvert import HTMLExporter

from defectlab.errors import DefectlabError
from defectlab.study.project import Project

FRAME = Template(Path(__file__).with_name("site.html").read_text(encoding="utf-8"))
PAGES = (".md", ".ipynb")


def page_of(source: Path) -> Path:
    if source.suffix not in PAGES:
        return source
    return source.with_name("index.html" if source.stem == "README" else f"{source.stem}.html")


def content(source: Path) -> BeautifulSoup:
    if source.suffix == ".md":
        cell = nbformat.v4.new_markdown_cell(source.read_text(encoding="utf-8"))
        notebook = nbformat.v4.new_notebook(cells=[cell])
    else:
        notebook = nbformat.read(source, as_version=4)
    exporter = HTMLExporter(
        template_name="basic",
        exclude_input=True,
        exclude_output_prompt=True,
        exclude_anchor_links=True,
    )
    soup = BeautifulSoup(exporter.from_notebook_node(notebook)[0], "html.parser")
    for heading in soup.find_all(re.compile("^h[1-6]$")):  # GitHub's anchors, which our links use
        heading["id"] = re.sub(r"[^\w -]", "", heading.get_text()).lower().replace(" ", "-")
    return soup


def build_site(project: Project, chapters: tuple[str, ...]) -> Path:
    """Holds the README, the chapters and every file that they lead to. Gives its first page."""
    root, site = project.root, project.root / "build" / "site"
    menu = {"defectlab": root / "README.md"} | {
        name: project.reports / "notebooks" / f"{name}.ipynb" for name in chapters
    }
    for source in menu.values():
        if not source.exists():
            raise DefectlabError(f"{source.relative_to(root)} is missing. Run `make study`.")
    shutil.rmtree(site, ignore_errors=True)
    sources = list(menu.values())

    def link(source: Path, target: Path) -> str:
        if target not in sources:
            sources.append(target)
        return Path(os.path.relpath(page_of(target), source.parent)).as_posix()

    for source in sources:  # it grows as links are found
        page = site / page_of(source).relative_to(root)
        page.parent.mkdir(parents=True, exist_ok=True)
        if source.suffix not in PAGES:
            shutil.copy(source, page)
            continue
        soup = content(source)
        for key in ("href", "src"):
            for tag in soup.select(f"[{key}]"):
                address = urlsplit(str(tag[key]))
                if address.path and not address.scheme:
                    target = Path(os.path.normpath(source.parent / address.path))
                    if not (target.is_file() and target.is_relative_to(root)):
                        raise DefectlabError(f"{source.name} links to no file: {address.path}")
                    tag[key] = address._replace(path=link(source, target)).geturl()
        entries = (
            f'<a href="{link(source, own)}"{" aria-current=page" * (own == source)}>{name}</a>'
            for name, own in menu.items()
        )
        title = escape(soup.h1.get_text() if soup.h1 else source.stem)
        html = FRAME.substitute(title=title, menu="\n".join(entries), content=soup)
        page.write_text(html, encoding="utf-8")
    return site / "index.html"
