title: Learning to Explore
author: The Learning to Explore authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [.venv, _build, "**.ipynb_checkpoints", ".*_cache", src, tests, benchmarks,
  notebooks/assignments, my-chapters]

execute:
  execute_notebooks: cache
  timeout: 600
  exclude_patterns: ["book/assignments/*"]  # the students' copies, which make book writes

parse:
  myst_enable_extensions: [dollarmath]

html:
  extra_footer: The text is under CC BY 4.0, and the code under the MIT licence.

sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    launch_links: book
  config:
    # Once the book is on GitHub, put its address here. The chapters then link to Binder and Colab.
    book_address: ""
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_merge_streams: true
    myst_heading_anchors: 3
    autodoc_typehints: none
    autodoc_member_order: bysource
    add_module_names: false
    default_role: code
    napoleon_use_param: false
    napoleon_custom_sections: [[Attributes, params_style]]  # which allows two names to a line
    toc_object_entries: false
    html_static_path: [book/static]
    html_css_files: [book.css]
    html_theme_options:
      navbar_persistent: []  # without this, the menu button is dead on narrow screens
