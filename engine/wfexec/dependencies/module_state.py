"""Finds out from a module's source which state it may carry from one call of its functions to the next."""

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
# Each pair has the names by which code changes a library's setting, and the names of what that setting affects.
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
    """Tells whether a function or a class may keep data from one call to the next."""
    for function in _functions_in(definition):
        has_mutable_default = any(isinstance(value, ast.Dict | ast.List) for value in function.args.defaults)
        if has_mutable_default or is_cached(function):
            return True
    if isinstance(definition, ast.ClassDef):
        attributes = (member for member in definition.body if isinstance(member, ast.Assign | ast.AnnAssign))
        if any(isinstance(member.value, ast.Dict | ast.List | ast.Call) for member in attributes):
            return True
    return bool(changed_by(definition))


def is_cached(definition: ast.stmt) -> bool:
    return isinstance(definition, _FUNCTIONS) and any("cache" in ast.dump(node) for node in definition.decorator_list)


def indirectly_changed_by(definition: ast.stmt, functions: Mapping[str, ast.stmt]) -> set[str]:
    """Returns the variables that a definition changes through an alias, or by passing them to one of `functions`."""
    changed = set()
    for call in (node for node in ast.walk(definition) if isinstance(node, ast.Call)):
        callee = functions.get(getattr(call.func, "id", ""))
        if isinstance(callee, _FUNCTIONS):
            given = dict(zip((parameter.arg for parameter in callee.args.args), call.args, strict=False))
            given |= {keyword.arg or "": keyword.value for keyword in call.keywords}
            changed |= {_holder_of(given[name]) for name in given.keys() & _objects_changed_by(callee)}
    return changed | _aliased(definition, changed | _objects_changed_by(definition))


def changed_by(definition: ast.stmt) -> set[str]:
    """Returns the variables that a definition changes in its module, its class or an enclosing function."""
    changed = set()
    for function in _functions_in(definition):
        nodes = list(ast.walk(function))
        own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
        own |= {node.arg for node in nodes if isinstance(node, ast.arg)} - {"cls"}
        changed |= {name for node in nodes if isinstance(node, ast.Global | ast.Nonlocal) for name in node.names}
        changed |= _objects_changed_by(function) - own - set(_MODULES_WITH_SETTINGS)
    return changed


def altered_by(definition: ast.stmt) -> set[str]:
    """Returns the variables whose objects a function changes in place, so that its next call finds them changed.

    A cache does not count, since a condition looks at it. A default argument goes by the name of its function.
    """
    if not isinstance(definition, _FUNCTIONS):
        return set()
    in_place = _objects_changed_by(definition)
    tests = (node.test for node in ast.walk(definition) if isinstance(node, ast.If | ast.IfExp))
    tested = {word for test in tests for word in words_in(test)}
    altered = (changed_by(definition) & in_place) | _aliased(definition, in_place - tested)
    arguments = definition.args
    defaults = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
    if any(name.arg in in_place - tested and isinstance(value, ast.List | ast.Dict) for name, value in defaults):
        altered.add(definition.name)
    return altered - tested


def sometimes_overridden_by(definition: ast.stmt) -> set[str]:
    """Returns the module's variables that a definition sets in only some calls, so that others see what was left.

    A cache does not count, since its condition looks at the variable itself.
    """
    changed = changed_by(definition)
    overridden: set[str] = set()
    for choice in (node for node in ast.walk(definition) if isinstance(node, ast.If)):
        either = _assigned_in(choice.body) ^ _assigned_in(choice.orelse)
        overridden |= (either & changed) - words_in(choice.test)
    body = definition.body if isinstance(definition, _FUNCTIONS) else []
    return overridden - _assigned_in([statement for statement in body if isinstance(statement, ast.Assign)])


def _assigned_in(statements: list[ast.stmt]) -> set[str]:
    assignments = (node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Assign))
    return {_first_name_in(target) for assignment in assignments for target in assignment.targets}


def objects_filled_by(definition: ast.stmt, changeable_classes: list[ast.stmt]) -> set[str]:
    """Returns the variables on which a definition calls a method that probably changes them, as in `config.load()`."""
    methods = (method for owner in changeable_classes for method in _functions_in(owner))
    mutators = {method.name for method in methods if "self" in _objects_changed_by(method)}
    attributes = (node for node in ast.walk(definition) if isinstance(node, ast.Attribute))
    filled = (node.value for node in attributes if node.attr in mutators or _FILLS_AN_OBJECT.fullmatch(node.attr))
    return {node.id for node in filled if isinstance(node, ast.Name)}


def changes_its_objects(definition: ast.stmt) -> bool:
    """Tells whether the definition is a class whose objects may change after they have been made."""
    methods = (method for method in _functions_in(definition) if method.name not in ("__init__", "__post_init__"))
    return isinstance(definition, ast.ClassDef) and any("self" in _objects_changed_by(method) for method in methods)


def sharing_a_generator(tree: ast.Module, functions: Mapping[str, ast.stmt], calls: Mapping[str, set[str]]) -> set[str]:
    """Returns the functions whose random numbers depend on how many another function has drawn.

    `calls` maps each function to all that it calls directly or indirectly, itself included.
    """
    generators = []
    for statement in (node for node in tree.body if node not in functions.values()):
        called = {name for node in ast.walk(statement) if isinstance(node, ast.Call) for name in words_in(node.func)}
        if isinstance(statement, ast.Assign) and called & _MAKE_A_SEQUENCE:
            generators.append(words_in(statement.targets[0]))
        elif isinstance(statement, ast.Expr) and called & _SEED_A_LIBRARY:
            generators.append(_DRAW_FROM_A_LIBRARY)
    sharing = set()
    for names in generators:
        drawing = {name for name, function in functions.items() if words_in(function) & names}
        reaching = [name for name in functions if calls[name] & drawing]
        if any(
            first not in calls[second] and second not in calls[first] for first, second in combinations(reaching, 2)
        ):
            sharing |= drawing
    return sharing


def sharing_a_setting(functions: Mapping[str, ast.stmt], calls: Mapping[str, set[str]]) -> set[str]:
    """Returns the functions that change a library's setting, and those that it affects and that do not set it."""
    words = {name: words_in(function) for name, function in functions.items()}
    sharing = set()
    for setting, affected in _SETTINGS:
        setters = {name for name in functions if words[name] & setting}
        covered = {callee for name in functions if calls[name] & setters for callee in calls[name]}
        if setters and (exposed := {name for name in functions if words[name] & affected} - covered):
            sharing |= setters | exposed
    return sharing


def words_in(code: ast.AST) -> set[str]:
    """Returns the names of the variables and attributes in the code."""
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
            case ast.Call(func=ast.Attribute(value=subject)) if any(
                keyword.arg == "inplace" for keyword in node.keywords
            ):
                changed.add(_first_name_in(subject))
    return changed - {""}


def _first_name_in(code: ast.expr) -> str:
    return next((node.id for node in ast.walk(code) if isinstance(node, ast.Name) and node.id != "vars"), "")


def _holder_of(value: ast.expr) -> str:
    """Returns the variable that the expression names or the function that it calls, or else an empty name."""
    match value:
        case ast.Name(id=name) | ast.Call(func=ast.Name(id=name)):
            return name
    return ""


def _aliased(function: ast.stmt, names: set[str]) -> set[str]:
    """Returns what these names are aliases of, such as `LOG` after `frame = LOG`, or `load` after `frame = load()`."""
    assignments = (node for node in ast.walk(function) if isinstance(node, ast.Assign))
    return {_holder_of(node.value) for node in assignments if getattr(node.targets[0], "id", "") in names} - {""}
