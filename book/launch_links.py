"""A Sphinx extension: under each chapter's title, say how to run it."""

from urllib.parse import urlsplit

from docutils import nodes


def link(text, address):
    return nodes.reference("", text, refuri=address)


def add_links(app, doctree, name):
    if not name.startswith("notebooks/"):
        return
    file = f"{name}.ipynb"
    line = nodes.paragraph(classes=["launch-links"])
    line += [link("Download this chapter", f"../_sources/{file}"), nodes.Text(" to ")]
    line += [link("run it yourself", "../book/preface.html#reading-and-running"), nodes.Text(".")]
    if address := app.config.book_address.rstrip("/"):
        repository, branch = urlsplit(address).path, "main"
        binder = f"https://mybinder.org/v2/gh{repository}/{branch}?labpath={file}"
        colab = f"https://colab.research.google.com/github{repository}/blob/{branch}/{file}"
        line += [nodes.Text(" Or open it on "), link("Binder", binder), nodes.Text(" or ")]
        line += [link("Colab", colab), nodes.Text(". On Colab, first run ")]
        line += [nodes.literal(text=f"%pip install git+{address}@{branch}"), nodes.Text(".")]
    title = next(doctree.findall(nodes.title))
    title.parent.insert(title.parent.index(title) + 1, line)


def setup(app):
    app.add_config_value("book_address", "", "html")
    app.connect("doctree-resolved", add_links)
    return {"parallel_read_safe": True}
