from hypothesis import strategies as st


def syntax_soup(*pieces):
    """Text made of a syntax's own tokens, which reaches far more of a parser than random letters do."""
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


_awkward_text = syntax_soup(
    *"ab \n\t:#-'\"\\{}[],?&*!|>%@`",
    "no",
    "null",
    "1",
    ".5",
    "e3",
    "<<",
    "---",
    "\r",
    "\x85",
    "\u2028",
    "😀",
    "京",
)
texts = st.text(max_size=20) | _awkward_text
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e307, 1e307) | texts,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(texts, inner, max_size=4),
    max_leaves=12,
)
