"""Code that is put into a file for one trial: probes that report being run, and a helper that makes a value wrong.

A probe reports by making a folder of its name, once, below `FOLDER`. That needs no coverage tool, no variable and no
flush at exit, and it works from any process that the tests start.
"""

from collections.abc import Iterable, Sequence
from string import Template

from loopboard.core.syntax import nodes, statements
from loopboard.core.syntax.languages import GO, PYTHON, RUST
from loopboard.core.syntax.nodes import Edit, Node, Tree

FOLDER = "@loopboard-probes@"  # whoever writes the file puts a real path in its place
ALTERED = "altered"  # the probe that reports when a value has been made wrong

# A wrong value keeps its type and its size, so that only a test of its content notices. A text keeps all up to its last
# slash, and fields that name a process or a port stay, so that a wrong value cannot lead to somebody else's things.
_PYTHON = Template("""\
def __probe__(name, seen=set(), make=__import__("os").mkdir):
    if name not in seen:
        seen.add(name)
        try:
            make("$folder/" + name)
        except OSError:
            pass
""")
_PYTHON_WRONG = """\
def __wrong__(value, depth=0):
    import builtins as b, collections as c, copy, datetime, numbers, re
    kind = b.type(value)
    if depth > 3:
        return value
    if kind in (b.list, b.tuple, b.set, b.frozenset):
        return kind(__wrong__(each, depth + 1) for each in value)
    if b.isinstance(value, b.tuple) and b.hasattr(value, "_asdict"):
        return value._replace(**__wrong__(value._asdict(), depth))
    if kind in (b.dict, c.Counter, c.OrderedDict, c.defaultdict):
        other = value.copy()
        for key in value:
            if not re.search("^_|pid|port|^fd", b.str(key)):
                other[key] = __wrong__(value[key], depth + 1)
        return other
    if kind is b.str:
        folder, slash, name = value.rpartition("/")
        other = re.sub("[A-Za-z]", "q", name)
        other = folder + slash + (other if other != name else name + "q")
    elif kind is b.bytes:
        other = __wrong__(value.decode("latin-1")).encode("latin-1")
    elif kind in (datetime.date, datetime.datetime, datetime.timedelta):
        other = value + datetime.timedelta(days=1)
    elif kind is b.bool:
        other = not value
    elif b.isinstance(value, numbers.Number):
        other = value + 1
    elif kind.__module__.split(".")[0] == __name__.split(".")[0] and b.getattr(value, "__dict__", None):
        other = copy.copy(value)
        if other is not value:
            other.__dict__.update(__wrong__(b.dict(value.__dict__), depth + 1))
        return other
    else:
        return value
    __probe__("altered")
    return other
"""
_SCRIPT = Template("""
function __probe(name) {
  const seen = __probe.seen || (__probe.seen = {})
  if (seen[name]) return
  seen[name] = true
  try {
    const process = globalThis.process
    const fs = process.getBuiltinModule ? process.getBuiltinModule("fs") : require("fs")
    fs.mkdirSync("$folder/" + name)
  } catch (_) {}
}
""")
_SCRIPT_WRONG = """
function __wrong(value, depth) {
  const inner = (each) => __wrong(each, (depth || 0) + 1)
  let other
  if (depth > 3 || !value && typeof value === "object") return value
  if (typeof value === "string") {
    other = value.replace(/[A-Za-z](?=[^/]*$)/g, "q")
    if (other === value) other += "q"
  } else if (typeof value === "boolean") other = !value
  else if (typeof value === "number") other = value + 1
  else if (typeof value !== "object") return value
  else if (value instanceof Date) other = new Date(value.getTime() + 86400000)
  else if (value.constructor === Set) return new Set(Array.from(value).map(inner))
  else if (value.constructor === Map) return new Map(Array.from(value).map((each) => [each[0], inner(each[1])]))
  else if (typeof value.then === "function") return value.then(inner)
  else if (Array.isArray(value)) return value.map(inner)
  else if (Object.prototype.toString.call(value) !== "[object Object]" || value.on) return value
  else {
    other = Object.create(Object.getPrototypeOf(value))
    for (const key of Object.keys(value)) other[key] = /^_|pid|port|^fd/i.test(key) ? value[key] : inner(value[key])
    return other
  }
  __probe("altered")
  return other
}
"""
_GO_IMPORTS = '; import (probeOS "os"; probeSync "sync")'
_GO = Template("""
var probeSeen$file = map[string]bool{}
var probeLock$file probeSync.Mutex

func probe$file(name string) {
	probeLock$file.Lock()
	defer probeLock$file.Unlock()
	if !probeSeen$file[name] {
		probeSeen$file[name] = true
		_ = probeOS.Mkdir("$folder/"+name, 0700)
	}
}
""")
_GO_WRONG_IMPORTS = '; import (probeReflect "reflect"; probeRegexp "regexp"; probeStrings "strings")'
_GO_WRONG = """
func probeWrong(v probeReflect.Value, depth int) {
	switch kind := v.Kind(); {
	case depth > 4:
	case kind == probeReflect.Ptr && depth < 2 && !v.IsNil():
		probeWrong(v.Elem(), depth+1)
	case kind == probeReflect.Struct:
		for i := 0; i < v.NumField(); i++ {
			if !probeRegexp.MustCompile("(?i)pid|port|^fd").MatchString(v.Type().Field(i).Name) {
				probeWrong(v.Field(i), depth+1)
			}
		}
	case !v.CanSet():
	case kind == probeReflect.Array:
		for i := 0; i < v.Len(); i++ {
			probeWrong(v.Index(i), depth+1)
		}
	case kind == probeReflect.Slice:
		other := probeReflect.AppendSlice(v.Slice3(0, 0, 0), v)
		for i := 0; i < v.Len(); i++ {
			probeWrong(other.Index(i), depth+1)
		}
		v.Set(other)
	case kind == probeReflect.Map:
		for _, key := range v.MapKeys() {
			each := probeReflect.New(v.Type().Elem()).Elem()
			each.Set(v.MapIndex(key))
			probeWrong(each, depth+1)
			v.SetMapIndex(key, each)
		}
	case kind == probeReflect.String:
		at := probeStrings.LastIndex(v.String(), "/") + 1
		other := v.String()[:at] + probeRegexp.MustCompile("[A-Za-z]").ReplaceAllString(v.String()[at:], "q")
		if other == v.String() {
			other += "q"
		}
		v.SetString(other)
		probe0("altered")
	case kind >= probeReflect.Bool && kind <= probeReflect.Float64 && kind != probeReflect.Uintptr:
		if kind == probeReflect.Bool {
			v.SetBool(!v.Bool())
		} else if kind <= probeReflect.Int64 {
			v.SetInt(v.Int() + 1)
		} else if kind <= probeReflect.Uint64 {
			v.SetUint(v.Uint() + 1)
		} else {
			v.SetFloat(v.Float() + 1)
		}
		probe0("altered")
	}
}
"""
# It needs no helper, whose path would depend on the module, and it also works in a `no_std` crate.
_RUST = Template(
    "#[allow(warnings)] { extern crate std as probe; static SEEN: probe::sync::Once = probe::sync::Once::new(); "
    'SEEN.call_once(|| { let _ = probe::fs::create_dir("$folder/$name"); }); }'
)
_RUST_TEXT = (
    "let at = v.rfind('/').map_or(0, |at| at + 1); let mut other = v[..at].to_string(); "
    "other.extend(v[at..].chars().map(|c| if c.is_ascii_alphabetic() { 'q' } else { c })); "
    "if other == v { other.push('q'); } other"
)
_RUST_WRONG = {
    **dict.fromkeys(("i8", "i16", "i32", "i64", "i128", "isize"), "v.wrapping_add(1)"),
    **dict.fromkeys(("u8", "u16", "u32", "u64", "u128", "usize"), "v.wrapping_add(1)"),
    **dict.fromkeys(("f32", "f64"), "v + 1.0"),
    **dict.fromkeys(("&str", "&'static str"), 'let _ = v; "q"'),
    "bool": "!v",
    "String": _RUST_TEXT,
}
_THROWS = {
    PYTHON: 'raise RuntimeError("a deliberate fault")',
    GO: 'if true { panic("a deliberate fault") }',
    RUST: 'if true { panic!("a deliberate fault") }',
}
_SCRIPT_THROWS = '(() => { throw new Error("a deliberate fault") })()'


def probed(tree: Tree, file: int, places: Iterable[tuple[str, Node]]) -> bytes:
    """With a probe of each name before its statement. `file` is a number that no other file of the trial has."""
    edits = _nested([statements.before(node, _probe(tree, file, name)) for name, node in places])
    return nodes.edited(tree.source, _with_helpers(tree, file, edits))


def throwing(tree: Tree, functions: Sequence[Node]) -> bytes:
    code = _THROWS.get(tree.language, _SCRIPT_THROWS)
    edits = _nested([statements.at_the_start(function, code) for function in functions])
    return nodes.edited(tree.source, edits if tree.language in _THROWS else [*_unchecked(tree), *edits])


def made_wrong(value: Node, declared: Node | None) -> list[Edit]:
    """The edits that make this expression's value wrong as it runs. Go and Rust need its `declared` type."""
    tree = value.tree
    if tree.language is RUST:
        if not (declared and (wrong := _wrong_in_rust(declared))):
            return []
        opening, closing = f"{{ let v: {declared.text} = ", f"; {wrong} }}"
    elif tree.language is GO:
        if declared is None:
            return []
        opening = f"func() (probeValue {declared.text}) {{ probeValue = "
        closing = "; probeWrong(probeReflect.ValueOf(&probeValue), 0); return }()"
    else:
        opening, closing = "__wrong__((" if tree.language is PYTHON else "__wrong((", "))"
    edits = [Edit(value.start, value.start, f" {opening}"), Edit(value.end, value.end, closing)]
    return _with_helpers(tree, 0, edits, wrong=True)


def _nested(insertions: list[list[Edit]]) -> list[Edit]:
    """Each has an opening and perhaps a closing. Where several end at one place, the innermost closes first."""
    closings = [edit for each in reversed(insertions) for edit in each[1:]]
    return closings + [edit for each in insertions for edit in each[:1]]


def _probe(tree: Tree, file: int, name: str) -> str:
    if tree.language is RUST:
        return _RUST.substitute(folder=FOLDER, name=name)
    helper = {PYTHON: "__probe__", GO: f"probe{file}"}.get(tree.language, "__probe")
    return f'{helper}("{name}")'


def _with_helpers(tree: Tree, file: int, edits: list[Edit], *, wrong: bool = False) -> list[Edit]:
    end, top = len(tree.source), tree.root.children
    if tree.language is RUST:
        return edits
    if tree.language is PYTHON:
        first = next(node for node in top if not (nodes.is_docstring(node) or node.type == "future_import_statement"))
        text = _PYTHON.substitute(folder=FOLDER) + (_PYTHON_WRONG if wrong else "")
        return [Edit(first.start, first.start, text), *edits]
    if tree.language is GO:
        imports = _GO_IMPORTS + (_GO_WRONG_IMPORTS if wrong else "")
        text = _GO.substitute(folder=FOLDER, file=file) + (_GO_WRONG if wrong else "")
        return [Edit(top[0].end, top[0].end, imports), *edits, Edit(end, end, text)]
    text = _SCRIPT.substitute(folder=FOLDER) + (_SCRIPT_WRONG if wrong else "")
    return [*_unchecked(tree), *edits, Edit(end, end, text)]


def _unchecked(tree: Tree) -> list[Edit]:
    """A compiler or a linter may run before the tests, and must not refuse the file."""
    at = tree.source.find(b"\n") + 1 if tree.source.startswith(b"#!") else 0
    return [Edit(at, at, "/* eslint-disable */ // @ts-nocheck\n")]


def _wrong_in_rust(declared: Node) -> str:
    """An expression of `v`. Empty for a type that has no wrong value here."""
    if wrong := _RUST_WRONG.get(declared.head):
        return f"{{ {_RUST.substitute(folder=FOLDER, name=ALTERED)}; {wrong} }}"
    outer, arguments = declared.field("type"), declared.field("type_arguments")
    if not (outer and arguments and arguments.children and (inner := _wrong_in_rust(arguments.children[0]))):
        return ""
    if outer.text == "Vec":
        return f"v.into_iter().map(|v| {inner}).collect::<Vec<_>>()"
    return f"v.map(|v| {inner})" if outer.text.endswith(("Option", "Result")) else ""
