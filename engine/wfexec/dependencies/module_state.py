"""Tells from a module's source what it may carry from one call of its functions to the next."""

import ast
import re
from collections.abc import Mapping
from itertools import combinations

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_CHANGING_METHODS = {
    *("append", "appendleft", "extend", "add", "update", "setdefault", "insert", "fill", "put"),
    *("clear", "pop", "popleft", "popitem", "remove", "discard", "subtract", "sort", "reverse", "resize"),
}
_MODULES_WITH_SETTINGS = ("os", "sys", "np", "numpy", "plt", "pd")
_MAKE_A_SEQUENCE = {"default_rng", "RandomState", "Random", "Generator", "count", "cycle", "iter"}
_SEED_A_LIBRARY = {"seed", "manual_seed"}
_DRAW_FROM_A_LIBRARY = {"random", "sample", "rvs", "rand", "randn", "randint", "choice", "shuffle"}
# The words by which code changes a setting of a library, and those by which it feels that.
_SETTINGS = (
    (_SEED_A_LIBRARY, _DRAW_FROM_A_LIBRARY),
    ({"getcontext", "setcontext"}, {"Decimal", "quantize"}),
    ({"set_option", "options", "set_printoptions"}, {"to_string", "repr", "to_html", "to_latex", "array2string"}),
    ({"rcParams", "rc", "style", "set_theme", "set_style"}, {"savefig", "figure", "subplots", "plot"}),
    ({"setlocale"}, {"strftime", "strptime", "locale"}),
)
_FILLS_AN_OBJECT = re.compile(
    r"(?:load|reload|init|configure|fit|reset|register|set)(?:_\w+)?|read(?:_file|_string|_dict)?"
)


def keeps_state(definition: ast.stmt) -> bool:
    for function in _functions_in(definition):
        has_mutable_default = any(isinstance(one, ast.Dict | ast.List) for one in function.args.defaults)
        if has_mutable_default or is_cached(function):
            return True
    if isinstance(definition, ast.ClassDef):
        attributes = (one for one in definition.body if isinstance(one, ast.Assign | ast.AnnAssign))
        if any(isinstance(one.value, ast.Dict | ast.List | ast.Call) for one in attributes):
            return True
    return bool(changed_by(definition))


def is_cached(definition: ast.stmt) -> bool:
    return isinstance(definition, _FUNCTIONS) and any("cache" in ast.dump(one) for one in definition.decorator_list)


def indirectly_changed_by(definition: ast.stmt, functions: Mapping[str, ast.stmt]) -> set[str]:
    """Gives the names of what it changes under another name, or passes to one of these functions that changes it."""
    changed = set()
    for call in (node for node in ast.walk(definition) if isinstance(node, ast.Call)):
        callee = functions.get(getattr(call.func, "id", ""))
        if isinstance(callee, _FUNCTIONS):
            given = dict(zip((one.arg for one in callee.args.args), call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            changed |= {_holder_of(given[name]) for name in given.keys() & _objects_changed_by(callee)}
    return changed | _aliased(definition, changed | _objects_changed_by(definition))


def changed_by(definition: ast.stmt) -> set[str]:
    """Gives the names of what it changes beyond its own variables: of the module, a class or a function around it."""
    changed = set()
    for function in _functions_in(definition):
        nodes = list(ast.walk(function))
        own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"cls"}
        changed |= {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        changed |= _objects_changed_by(function) - own - set(_MODULES_WITH_SETTINGS)
    return changed


def objects_filled_by(definition: ast.stmt, changeable_classes: list[ast.stmt]) -> set[str]:
    """Gives the names on which it calls a method that is likely to change the object, as in `config.load()`."""
    methods = (one for owner in changeable_classes for one in _functions_in(owner))
    known = {one.name for one in methods if "self" in _objects_changed_by(one)}
    attributes = (node for node in ast.walk(definition) if isinstance(node, ast.Attribute))
    filled = (node.value for node in attributes if node.attr in known or _FILLS_AN_OBJECT.fullmatch(node.attr))
    return {node.id for node in filled if isinstance(node, ast.Name)}


def changes_its_objects(definition: ast.stmt) -> bool:
    """Tells whether it is a class whose objects may change after they have been made."""
    methods = (one for one in _functions_in(definition) if one.name not in ("__init__", "__post_init__"))
    return isinstance(definition, ast.ClassDef) and any("self" in _objects_changed_by(one) for one in methods)


def sharing_a_generator(tree: ast.Module, functions: Mapping[str, ast.stmt], calls: Mapping[str, set[str]]) -> set[str]:
    """Gives the functions whose random numbers depend on how many another one has drawn.

    `calls` has what each function calls at any remove, itself included.
    """
    generators = []
    for statement in (one for one in tree.body if one not in functions.values()):
        called = {name for node in ast.walk(statement) if isinstance(node, ast.Call) for name in words_in(node.func)}
        if isinstance(statement, ast.Assign) and called & _MAKE_A_SEQUENCE:
            generators.append(words_in(statement.targets[0]))
        elif isinstance(statement, ast.Expr) and called & _SEED_A_LIBRARY:
            generators.append(_DRAW_FROM_A_LIBRARY)
    sharing = set()
    for names in generators:
        drawing = {name for name, function in functions.items() if words_in(function) & names}
        reaching = [name for name in functions if calls[name] & drawing]
        if any(one not in calls[other] and other not in calls[one] for one, other in combinations(reaching, 2)):
            sharing |= drawing
    return sharing


def sharing_a_setting(functions: Mapping[str, ast.stmt], calls: Mapping[str, set[str]]) -> set[str]:
    """Gives the functions that change a setting of a library, and those that feel it without making it themselves."""
    words, sharing = {name: words_in(function) for name, function in functions.items()}, set()
    for setting, feeling in _SETTINGS:
        setters = {name for name in functions if words[name] & setting}
        covered = {callee for name in functions if calls[name] & setters for callee in calls[name]}
        if setters and (exposed := {name for name in functions if words[name] & feeling} - covered):
            sharing |= setters | exposed
    return sharing


def words_in(code: ast.AST) -> set[str]:
    """Gives the names of the variables and of the attributes in it."""
    nodes = (node for node in ast.walk(code) if isinstance(node, ast.Name | ast.Attribute))
    return {node.id if isinstance(node, ast.Name) else node.attr for node in nodes}


def _functions_in(definition: ast.stmt) -> list[ast.FunctionDef | ast.AsyncFunctionDef]:
    return [node for node in ast.walk(definition) if isinstance(node, _FUNCTIONS)]


def _objects_changed_by(function: ast.stmt) -> set[str]:
    changed = set()
    for node in ast.walk(function):
        match node:
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_first_name_in(node.value))
            case ast.Attribute(attr=method) if method in _CHANGING_METHODS:
                changed.add(_first_name_in(node.value))
            case ast.AugAssign(target=ast.Name(id=name)):  # an array or a list changes in place
                changed.add(name)
            case ast.Call(func=ast.Name(id="setattr") | ast.Attribute(attr="shuffle"), args=[subject, *_]):
                changed.add(_first_name_in(subject))
            case ast.Call(func=ast.Attribute(value=subject)) if any(one.arg == "inplace" for one in node.keywords):
                changed.add(_first_name_in(subject))
    return changed - {""}


def _first_name_in(code: ast.expr) -> str:
    return next((node.id for node in ast.walk(code) if isinstance(node, ast.Name) and node.id != "vars"), "")


def _holder_of(value: ast.expr) -> str:
    """Gives the name of the variable or the function that holds this very object, or else an empty one."""
    match value:
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)):
            return name
    return ""


def _aliased(function: ast.stmt, names: set[str]) -> set[str]:
    """Gives what these names stand for after `frame = LOG` or `frame = load()`."""
    assignments = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
    return {_holder_of(one.value) for one in assignments if getattr(one.targets[0], "id", "") in names} - {""}
