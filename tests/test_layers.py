import ast
from pathlib import Path

import edge


def test_the_commands_and_the_pages_do_not_reach_the_store_through_a_site():
    """import-linter forbids their importing it, and cannot see an attribute."""
    root = Path(edge.__file__).parent
    files = [*root.glob("cli/**/*.py"), *root.glob("web/**/*.py")]
    reaching = [
        f"{file.relative_to(root)}:{node.lineno}"
        for file in files
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Attribute) and node.attr in ("store", "_store")
    ]
    assert files and reaching == []
