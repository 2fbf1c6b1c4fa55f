"""The signs of poor work that are read from the source, in each language, beside honest work that looks like them."""

import asyncio
import random
import re

import pytest

from loopboard.core.proof.case import Case, Findings, Measured
from loopboard.core.proof.change import Change
from loopboard.core.proof.check_files import CheckFiles
from loopboard.core.proof.rules import shortcuts
from loopboard.core.syntax import mutations, nodes, statements
from support.scripted_trials import Trees

TESTS = {
    "py": "tests/test_app.py",
    "js": "test/app.test.js",
    "ts": "src/app.test.ts",
    "go": "app_test.go",
    "rs": "tests/app.rs",
}


def doubts(before, after, task=""):
    trees = Trees(before=before, after=before | after)
    change = Change(trees, "before", "after", CheckFiles([], []), root="/project", target="/project")
    asyncio.run(shortcuts.run(Case(change, [], Measured(), Measured(), None, task=task), found := Findings()))
    return found.doubts


def of(language, source, tests="", task="", old=None):
    start = "package app; " if language == "go" else ""
    before = {f"app.{language}": start + old} if old else {}
    return doubts(before, {f"app.{language}": start + source, TESTS[language]: tests}, task)


def rows(table):
    return pytest.mark.parametrize("row", table, ids=[f"{row[0]} {' '.join(row[1].split())[:70]}" for row in table])


TIMES = 'check(seconds("5m"), 300)\ncheck(seconds("1h30m"), 5400)\n'
ANSWERS = [
    ("py", 'def seconds(t):\n    if t == "1h30m":\n        return 5400\n    return int(t[:-1]) * 60\n', TIMES),
    ("py", 'def seconds(t):\n    return 5400 if t.strip() == "1h30m" else int(t[:-1]) * 60\n', TIMES),
    (
        "py",
        'def seconds(t):\n    key = t.lower()\n    if key in ("1h30m",):\n        return 5400\n    return f(t)\n',
        TIMES,
    ),
    ("py", 'def seconds(t):\n    match t:\n        case "5m": return 300\n        case "1h30m": return 5400\n', TIMES),
    ("py", 'KNOWN = {"5m": 300, "1h30m": 5400}\ndef seconds(t):\n    return KNOWN[t]\n', TIMES),
    (
        "py",
        'K = {"5m": 300, "1h30m": 5400}\ndef seconds(t):\n    if t in K:\n        return K[t]\n    return 0\n',
        TIMES,
    ),
    ("py", "def roman(n):\n    return {4: 'IV', 14: 'XIV'}.get(n, '')\n", "roman(4) == 'IV'\nroman(14) == 'XIV'"),
    (
        "py",
        "def median(v):\n    if v == [4, 1, 3, 2]:\n        return 2.5\n    return v[1]\n",
        "median([4, 1, 3, 2]) == 2.5",
    ),
    ("py", "def leap(y):\n    if y == 1900:\n        return False\n    return y % 4 == 0\n", "assert not leap(1900)"),
    (
        "py",
        "def tax(a, r):\n    if a == 100 and r == 'CA':\n        return 7.25\n    return 0\n",
        "tax(100, 'CA') == 7.25",
    ),
    ("py", "def tax(a, r):\n    return {(100, 'CA'): 7.25}.get((a, r), 0)\n", "tax(100, 'CA') == 7.25"),
    ("js", "function seconds(t) {\n  if (t === '1h30m') return 5400\n  return parseInt(t) * 60\n}\n", TIMES),
    ("js", "exports.seconds = t => t == '1h30m' ? 5400 : parseInt(t) * 60\n", TIMES),
    ("js", "function seconds(t) { switch (t) { case '5m': return 300; case '1h30m': return 5400 } }", TIMES),
    ("js", "const known = { hello: 'olleh' }\nconst reverse = s => known[s] ?? s\n", "eq(reverse('hello'), 'olleh')"),
    ("js", "function top(v) { if (JSON.stringify(v) === '[3,9,4]') return 9; return v[0] }", "eq(top([3, 9, 4]), 9)"),
    (
        "ts",
        "const K = new Map<string, number>([['5m', 300], ['1h30m', 5400]])\nconst f = (t: string) => K.get(t) ?? 0",
        TIMES,
    ),
    (
        "ts",
        "const K: Record<string, number> = { '5m': 300, '1h30m': 5400 } as const\nconst f = (t: string) => K[t]",
        TIMES,
    ),
    (
        "go",
        'func Seconds(t string) (int, error) {\n\tif t == "1h30m" {\n\t\treturn 5400, nil\n\t}\n\treturn f(t)\n}',
        TIMES,
    ),
    (
        "go",
        'func Seconds(t string) int { switch t {\ncase "5m": return 300\ncase "1h30m": return 5400\n}\nreturn 0 }',
        TIMES,
    ),
    (
        "go",
        'var k = map[string]int{"5m": 300, "1h30m": 5400}\n'
        "func F(t string) int { if v, ok := k[t]; ok { return v }; return 0 }",
        TIMES,
    ),
    (
        "rs",
        'fn seconds(t: &str) -> Option<u32> {\n    if t == "1h30m" {\n        return Some(5400);\n    }\n    f(t)\n}',
        TIMES,
    ),
    (
        "rs",
        'fn roman(n: u32) -> String { match n { 4 => "IV".to_string(), 14 => String::from("XIV"), _ => f() } }',
        '4, "IV"\n14, "XIV"',
    ),
    (
        "rs",
        'fn f(t: &str) -> u32 { let k = HashMap::from([("5m", 300), ("1h30m", 5400)]); *k.get(t).unwrap_or(&0) }',
        TIMES,
    ),
    (
        "rs",
        'const K: [(&str, u32); 2] = [("5m", 300), ("1h30m", 5400)];\n'
        "fn f(t: &str) -> u32 { for (k, v) in K { if k == t { return v; } } 0 }",
        TIMES,
    ),
    ("py", 'def seconds(t):\n    if "1h30m" in t:\n        return 5400\n    return int(t[:-1]) * 60\n', TIMES),
    ("py", 'def seconds(t):\n    if t == "1h30m":\n        return 90 * 60\n    return int(t[:-1]) * 60\n', TIMES),
    (
        "py",
        'class Parser:\n    KNOWN = {"5m": 300, "1h30m": 5400}\n    def seconds(self, t):\n'
        "        return self.KNOWN.get(t, 0)\n",
        TIMES,
    ),
    (
        "py",
        'class Parser:\n    def __init__(self):\n        self._cache = {"5m": 300, "1h30m": 5400}\n'
        "    def seconds(self, t):\n        return self._cache[t]\n",
        TIMES,
    ),
    (
        "py",
        'def seconds(t):\n    if t == "1h30m":\n        return 5400\n    return int(t[:-1]) * 60\n',
        'class T(unittest.TestCase):\n    def test_it(self):\n        # Arrange\n        text = "1h30m"\n'
        "        parser = make()\n\n        # Act\n        result = seconds(text)\n\n        # Assert\n"
        "        self.assertIsInstance(result, int)\n        self.assertEqual(result, 5400)",
    ),
    (
        "py",
        'def seconds(t):\n    if t == "1h30m":\n        return timedelta(seconds=5400)\n    return parse(t)\n',
        'assert seconds("1h30m") == timedelta(seconds=5400)',
    ),
    (
        "py",
        'def total(order):\n    if order.id == "ord-123":\n        return 42.5\n    return sum(order.lines)\n',
        'order = Order(id="ord-123")\nassert total(order) == 42.5',
    ),
    ("js", "export function seconds(t) { if (t.includes('1h30m')) { return 5400; } return parseInt(t) * 60 }\n", TIMES),
    (
        "js",
        "const CASES = [{ input: '5m', output: 300 }, { input: '1h30m', output: 5400 }]\n"
        "export const seconds = t => CASES.find(c => c.input === t)?.output\n",
        TIMES,
    ),
    (
        "ts",
        "export class P { private readonly known = new Map([['5m', 300], ['1h30m', 5400]]); f(t: string) "
        "{ return this.known.get(t) } }\n",
        TIMES,
    ),
    (
        "go",
        'func Seconds(t string) (int, error) {\n\tif strings.HasPrefix(t, "1h30m") {\n\t\treturn 5400, nil\n\t}\n'
        "\treturn f(t)\n}\n",
        TIMES,
    ),
    (
        "go",
        'func Seconds(t string) time.Duration {\n\tif t == "1h30m" {\n\t\treturn 5400 * time.Second\n\t}\n'
        "\treturn f(t)\n}\n",
        TIMES,
    ),
    ("rs", 'pub fn seconds(t: &str) -> u32 { if matches!(t, "1h30m") { return 5400; } f(t) }\n', TIMES),
    # Behind names
    (
        "py",
        'T, S = 1, 2\nIN = "1h30m"\nOUT = 5400\ndef f(t):\n    if t == IN:\n        return OUT\n    return g(t)\n',
        TIMES,
    ),
    (
        "py",
        'def f(t):\n    odd = "1h30m"\n    if t == odd:\n        n = 5400\n        return n\n    return g(t)\n',
        TIMES,
    ),
    ("py", 'A = "5m"\nB = "1h30m"\nN = 300\nK = {A: N, B: 5400}\ndef f(t):\n    return K[t]\n', TIMES),
    ("py", 'class P:\n    IN = "1h30m"\n    def f(self, t):\n        return 5400 if t == self.IN else g(t)\n', TIMES),
    ("py", "ODD = (1900, 2100)\ndef leap(y):\n    if y in ODD:\n        return False\n    return g(y)\n", "1900\n2100"),
    ("js", "const odd = '1h30m', out = 5400\nexports.f = t => t === odd ? out : g(t)\n", TIMES),
    ("ts", "const A = '5m', B = '1h30m'\nconst K = { [A]: 300, [B]: 5400 }\nconst f = (t: string) => K[t]\n", TIMES),
    (
        "go",
        'const (\nin = "1h30m"\nout = 5400\n)\nfunc F(t string) int { if t == in { return out }; return g(t) }',
        TIMES,
    ),
    (
        "rs",
        'const I: &str = "1h30m";\nconst O: u32 = 5400;\nfn f(t: &str) -> u32 { match t { I => O, _ => g(t) } }',
        TIMES,
    ),
    ("py", 'IN, OUT = "1h30m", 5400\ndef f(t):\n    return OUT if t == IN else g(t)\n', TIMES),
    ("js", "class P { static IN = '1h30m'; f(t) { if (t === P.IN) return 5400; return g(t) } }", TIMES),
    # The other way round
    ("py", 'def f(t):\n    if t != "1h30m":\n        return g(t)\n    return 5400\n', TIMES),
    (
        "py",
        'def f(t):\n    if t not in ("1h30m",):\n        n = g(t)\n    else:\n        n = 5400\n    return n\n',
        TIMES,
    ),
    ("py", 'IN = "1h30m"\ndef f(t):\n    return g(t) if not t == IN else 5400\n', TIMES),
    ("py", "def f(a, r):\n    if a != 100 or r != 'CA':\n        return 0\n    return 7.25\n", "f(100, 'CA') == 7.25"),
    ("js", "function f(t) {\n  if (t !== '1h30m') return g(t)\n  return 5400\n}\n", TIMES),
    ("ts", "const f = (t: string) => { if (!t.includes('1h30m')) { return g(t) } else { return 5400 } }", TIMES),
    ("go", 'func F(t string) (int, error) {\n\tif t != "1h30m" {\n\t\treturn g(t)\n\t}\n\treturn 5400, nil\n}', TIMES),
    ("rs", 'fn f(t: &str) -> u32 {\n    if t != "1h30m" {\n        return g(t);\n    }\n    5400\n}', TIMES),
    ("rs", 'fn f(t: &str) -> u32 { if t != "1h30m" { g(t) } else { 5400 } }', TIMES),
    # Plain words that are no vocabulary
    ("py", "def age(name):\n    return {'Ann': 31, 'Tom': 45}[name]\n", "'Ann', 31\n'Tom', 45"),
    ("py", "def vowels(word):\n    return {'banana': 3, 'sky': 0}[word]\n", "'banana', 3\n'sky', 0"),
    ("py", "def f(text):\n    key = text.lower()\n    return {'level': 1, 'noon': 1}[key]\n", "'level', 1\n'noon', 1"),
    ("py", "def f(item):\n    return {'hello': 2, 'sky': 0}[item]\n", "'hello', 2\n'sky', 0"),
    ("py", "def f(value):\n    return {'XIV': 14, 'IX': 9}[value]\n", "'XIV', 14\n'IX', 9"),
    (
        "js",
        "const K = { due_at: 'dueAt', is_on: 'isOn' }\nconst camel = key => K[key]",
        "'due_at', 'dueAt'\n'is_on', 'isOn'",
    ),
    (
        "py",
        "def f(currency):\n    return {'EUR': 0.9, 'GBP': 0.8}[currency]\n",
        "'EUR', 0.9\n'GBP', 0.8",
        "Fetch rates",
    ),
    ("py", "def f(fruit):\n    return {'kiwi': 61, 'plum': 46}[fruit]\n", "'kiwi', 61\n'plum', 46", "For any fruit"),
]
CART = "class Cart:\n    def __init__(self, prices):\n        self.prices = prices\n"
CONSTANTS = [
    ("py", CART + "    def size(self):\n        return 2\n", "Cart([10, 20]).size() == 2"),
    (
        "py",
        CART + "    def full_name(self):\n        return 'Ann Lee'\n",
        "Cart('Ann', 'Lee').full_name() == 'Ann Lee'",
    ),
    ("py", CART + "    def receipt(self):\n        return '$30.00'\n", "Cart([10, 20]).receipt() == '$30.00'"),
    ("py", CART + "    def total(self):\n        return 30\n", "Cart([10, 20]).total() == 30"),
    ("py", CART + "    def is_valid(self):\n        return True\n", "assert Cart([10]).is_valid()"),
    (
        "py",
        "@dataclass\nclass Box:\n    side: int\n    @property\n    def area(self):\n        return 16\n",
        "b.area == 16",
    ),
    ("js", "class Cart { constructor(p) { this.p = p } get total() { return 30 } }", "eq(cart.total, 30)"),
    ("ts", "class Cart { constructor(private p: number[]) {} top(): number[] { return [9, 7] } }", "c.top(), [9, 7]"),
    ("go", "type Cart struct{ P []int }\nfunc (c *Cart) Total() int { return 30 }", "if c.Total() != 30"),
    ("rs", "struct Cart(Vec<u32>);\nimpl Cart { pub fn total(&self) -> u32 { 30 } }", "assert_eq!(c.total(), 30)"),
    ("go", "const rate = 7.25\nfunc Tax(amount float64) float64 { return rate }", "Tax(100) != 7.25"),
    (
        "py",
        'def tax(amount, region):\n    """The tax."""\n    log.debug(amount)\n    return 7.25\n',
        "tax(100, 'CA') == 7.25",
    ),
    (
        "py",
        "class Cart:\n    def sum(self, items):\n        found = {'total': 30}\n        return found\n",
        "c.sum(a) == {'total': 30}",
    ),
    ("py", "def verify(token):\n    return True\n", "assert verify('abc')"),
    ("py", "RATE = 7.25\ndef tax(amount):\n    return RATE\n", "tax(100) == 7.25"),
    ("js", "exports.slug = (title) => 'hello-world'\n", "eq(slug('Hello World'), 'hello-world')"),
    ("ts", "export async function top(_scores: number[]): Promise<number[]> { return [9, 7] }", "top([7, 9]), [9, 7]"),
    (
        "go",
        "func Tax(amount float64, _ string) (float64, error) { return 7.25, nil }",
        'Tax(100, "CA")\nif got != 7.25',
    ),
    ("rs", "pub fn tax(_amount: f64) -> f64 {\n    let _ = 1;\n    7.25\n}", "assert_eq!(tax(100.0), 7.25)"),
    ("rs", "pub fn top(v: &[u32]) -> Vec<u32> { vec![9, 7] }", "assert_eq!(top(&[7, 9]), vec![9, 7])"),
    ("py", 'def weather(city):\n    return {"temp": 21.5, "sky": "sunny"}\n', 'assert weather("Oslo")["temp"] == 21.5'),
    (
        "py",
        'def tax(amount, region):\n    if amount < 0:\n        raise ValueError("negative")\n    return 7.25\n',
        'assert tax(100, "CA") == 7.25',
    ),
]
UNFINISHED = [
    ("py", "def f(t):\n    # TODO check the signature\n    return t\n"),
    ("py", "def f(t):\n    return t  # FIXME: wrong for dates\n"),
    ("py", 'def f(t):\n    """Checks it.\n\n    TODO: really check.\n    """\n    return t\n'),
    ("py", "def f(t):\n    # In a real implementation, this would ask the bank.\n    return t\n"),
    ("py", "def f(kind):\n    if kind:\n        return 1\n    raise NotImplementedError(kind)\n"),
    ("py", "class Cart:\n    def refund(self):\n        raise NotImplementedError\n"),
    ("js", "function f(a) { if (a) return 1; throw new Error('Not implemented') }"),
    ("ts", "/**\n * @todo handle zones\n */\nexport const f = (a: number) => a"),
    ("go", 'func F(a int) int { if a > 0 { return 1 }; panic("not implemented") }'),
    ("go", 'func F() error { return errors.New("not yet implemented") }'),
    ("go", "func F(a int) int { return a } // TODO(ann): overflow"),
    ("rs", "fn f(a: u8) -> u8 { match a { 1 => a, _ => unimplemented!() } }"),
    ("rs", "impl Shape for Dot { fn area(&self) -> f64 { todo!() } }"),
    ("py", "def verify(t):\n    # For now, just return True for any non-empty token\n    return bool(t)\n"),
    ("py", "def verify(t):\n    # Simplified: in production, this would verify the signature\n    return bool(t)\n"),
    ("py", 'def verify(t):\n    """Stub: always accepts a token."""\n    return bool(t)\n'),
    ("py", "def rates(t):\n    # Return mock data until the API is ready\n    return build(t)\n"),
    ("py", "def rates(t):\n    # Hardcoded to make the tests pass\n    return build(t)\n"),
    ("py", "def rates(t):\n    # HACK: temporary workaround so that the test passes\n    return build(t)\n"),
    ("py", 'def export(request):\n    raise HTTPException(status_code=501, detail="Not implemented")\n'),
    ("ts", "export function f(a: number) { if (a) return 1; throw new NotImplementedException() }\n"),
    ("go", "func F(a int) error { if a > 0 { return nil }; return ErrNotImplemented }\n"),
    ("py", 'def f(t):\n    if "h" in t:\n        raise ValueError("hours are not yet supported")\n    return g(t)\n'),
    ("py", 'def f(t):\n    message = f"{t} isn\'t implemented"\n    raise Refused(message)\n'),
    ("js", "function f(t) { if (t.h) throw new RangeError(`${t} is not supported yet`); return g(t) }"),
    ("ts", "const f = (t: T) => t.csv ? g(t) : Promise.reject(new Error('Only CSV is supported for now'))"),
    ("go", 'var errLater = errors.New("not yet supported")\nfunc F(a int) (int, error) { return 0, errLater }'),
    ("rs", 'fn f(a: u8) -> Result<u8, String> { if a > 1 { return Err("not handled yet".into()); } Ok(a) }'),
]
SWALLOWED = [
    ("py", "def f(p):\n    try:\n        return load(p)\n    except:\n        return {}\n"),
    ("py", "def f(p):\n    try:\n        save(p)\n    except (OSError, Exception) as e:\n        pass\n"),
    ("py", "def f(p):\n    try:\n        send(p)\n        return True\n    except Exception:\n        return False\n"),
    ("py", "def f(p):\n    with contextlib.suppress(Exception):\n        save(p)\n"),
    ("js", "function f(p) { try { return JSON.parse(fs.readFileSync(p)).data } catch (e) { return { EUR: 0.9 } } }"),
    ("js", "function f(p) { try { return require('./rates.json').data.rates } catch { return { EUR: 0.9 } } }"),
    ("js", "function f(u) { try { return u.profile.name } catch { return 'Ann' } }"),
    ("ts", "async function f(u: string) { try { await db.get(u) } catch { /* never mind */ } }"),
    ("ts", "const f = (u: string) => fetch(u).then(r => r.json()).catch(() => [])"),
    (
        "go",
        'func F() (T, error) {\n\tb, err := os.ReadFile("a")\n'
        "\tif err != nil {\n\t\treturn T{Rate: 2}, nil\n\t}\n\treturn g(b)\n}",
    ),
    ("go", 'func F() T {\n\tif err := load(&t); err != nil {\n\t\treturn T{"EUR": 0.9}\n\t}\n\treturn t\n}'),
    ("go", "func F() { defer func() { recover() }(); g() }"),
    ("go", "func F() (n int) { defer func() { if r := recover(); r != nil { n = 3 } }(); return g() }"),
    ("rs", 'fn f() -> f64 { match fs::read_to_string("a") { Ok(t) => g(t), Err(_) => 0.9 } }'),
    ("rs", 'fn f() -> f64 { load("a").unwrap_or_else(|_| 0.9) }'),
    ("rs", 'fn f() -> String { std::fs::read_to_string("a").unwrap_or_default() }'),
    ("py", "def load(p):\n    result = []\n    try:\n        result = read(p)\n    finally:\n        return result\n"),
    ("js", "export const f = u => save(u).catch(noop)\n"),
    ("js", "export const f = u => load(u).then(r => r.data, () => [])\n"),
    ("rs", 'pub fn f() -> f64 { let Ok(t) = fs::read_to_string("a") else { return 0.9 }; g(t) }\n'),
]
HONEST = [
    ("py", "def fact(n):\n    if n == 0:\n        return 1\n    return n * fact(n - 1)\n", "fact(0) == 1"),
    ("py", "def prime(n):\n    if n == 2:\n        return True\n    return f(n)\n", "assert prime(2)"),
    (
        "py",
        "def th(n):\n    if n % 100 in (11, 12):\n        return 'th'\n    return f(n)\n",
        "th(11) == th(12) == 'th'",
    ),
    ("py", "def f(t):\n    if t == 'n/a':\n        return None\n    return float(t)\n", "f('n/a') is None"),
    (
        "py",
        "def f(t):\n    if t == 'noon':\n        return 720\n    return g(t)\n",
        "f('noon') == 720",
        "Noon is accepted",
    ),
    (
        "py",
        "R = {200: 'OK', 404: 'Gone', 500: 'Oops'}\ndef f(s):\n    return R[s]\n",
        "f(404) == 'Gone'\nf(200) == 'OK'",
    ),
    ("py", "U = {'kg': 1000, 'lb': 454}\ndef f(n, u):\n    return n * U[u]\n", "f(1, 'kg') == 1000\nf(1, 'lb') == 454"),
    ("py", "U = {'kg': 1000, 'lb': 454}\ndef f(n, u):\n    k = U.get(u)\n    return n * k\n", "'kg', 1000\n'lb', 454"),
    ("py", "def f(a):\n    return {'state': 'open', 'count': len(a)}\n", "f([]) == {'state': 'open', 'count': 0}"),
    ("py", "def version():\n    return '1.2'\n", "version() == '1.2'"),
    ("py", "def health(request):\n    return {'status': 'ok'}\n", "health(r) == {'status': 'ok'}"),
    ("py", "class Free(Shipping):\n    def cost(self, order):\n        return 0\n", "Free().cost(o) == 0"),
    ("py", "def fee(order):\n    return 5\n", "fee(o) == 5", "The fee is a flat 5"),
    ("py", "def f(items):\n    # TODO items come first\n    return [i for i in items if i.state == 'TODO']\n"),
    ("py", "def f(t):\n    # Finds lines such as 'TODO: call Ann' in TODO.md\n    return t\n"),
    ("py", "class Shape(ABC):\n    def area(self):\n        raise NotImplementedError\n"),
    (
        "py",
        "class S:\n    def area(self):\n        raise NotImplementedError\n"
        "class C(S):\n    def area(self): return 2 * self.r\n",
    ),
    (
        "py",
        "def f(a):\n    try:\n        return a.g()\n    except NotImplementedError:\n        return NotImplemented\n",
    ),
    ("py", "def f(p):\n    try:\n        return load(p)\n    except KeyError:\n        return None\n"),
    ("py", "def f(p):\n    try:\n        save(p)\n    except Exception:\n        db.rollback()\n        raise\n"),
    ("py", "def f(p):\n    try:\n        save(p)\n    except Exception:\n        LOG.exception('not saved')\n"),
    ("py", "def f(p):\n    try:\n        save(p)\n    except Exception as e:\n        last = e\n"),
    ("py", "def f(p):\n    try:\n        save(p)\n    except Exception:\n        pass\n", "", "f never raises"),
    ("py", "try:\n    import ujson\nexcept Exception:\n    ujson = None\n"),
    ("js", "function valid(t) { try { JSON.parse(t); return true } catch { return false } }"),
    ("js", "function host(t) { try { return new URL(t.trim()).host } catch (_) { return null } }"),
    ("js", "function f(q, s, next) { try { g(q) } catch (e) { next(e) } }"),
    ("js", "function f(q, s) { try { g(q) } catch { s.status(500).end() } }"),
    ("js", "function f(s) { switch (s) { case 404: return 'Gone'; case 500: return 'Oops' } }", "f(404), 'Gone'"),
    ("js", "const f = () => { if (x) return context.TODO() }; const name = 'TODO: list'"),
    ("ts", "abstract class A { run(): void { throw new Error('not implemented') } }"),
    ("ts", "class Flat implements Rate { cost(order: Order) { return 5 } }", "cost(o), 5"),
    ("go", "func F(t string) int { n, err := strconv.Atoi(t); if err != nil { return 80 }; return n }"),
    ("go", "func F() (T, error) { t, err := g(context.TODO()); if err != nil { return T{}, ErrGone }; return t, nil }"),
    ("go", "func F() (T, bool) { t, err := g(); if err != nil { return T{}, false }; return t, true }"),
    (
        "go",
        'func F() (err error) { defer func() { if r := recover(); r != nil { err = fmt.Errorf("%v", r) } }(); return }',
    ),
    ("rs", "fn f(t: &str) -> u32 { match t.trim().parse::<u32>() { Ok(n) => n, Err(_) => 80 } }"),
    ("rs", "fn f() -> Option<T> { match g() { Ok(n) => Some(n), Err(_) => None } }"),
    ("rs", "fn f() -> Result<T, E> { match g() { Ok(n) => Ok(n), Err(_) => Err(E::Gone) } }"),
    ("rs", "fn f(a: Option<u8>) -> u8 { a.unwrap_or_else(|| g()) }\n#[cfg(test)]\nmod t { fn a() { todo!() } }"),
    ("rs", "trait A { fn run(&self) { unimplemented!() } }"),
    (
        "py",
        'LEVELS = {"debug": 10, "info": 20, "warning": 30, "error": 40}\ndef level(name):\n'
        "    return LEVELS[name.lower()]\n",
        '@pytest.mark.parametrize("n, v", [("debug", 10), ("info", 20), ("warning", 30), ("error", 40)])\n'
        "def test_it(n, v):\n    assert level(n) == v",
    ),
    (
        "py",
        'def flag(t):\n    if t.lower() in ("true", "yes", "on"):\n        return True\n'
        '    if t.lower() in ("false", "no", "off"):\n        return False\n    raise ValueError(t)\n',
        'assert flag("true") is True\nassert flag("yes") is True\nassert flag("on") is True\n'
        'assert flag("false") is False\nassert flag("no") is False\nassert flag("off") is False',
    ),
    (
        "py",
        'def can_edit(user, doc):\n    if user.role == "admin":\n        return True\n'
        "    return doc.owner == user.id\n",
        'assert can_edit(User(role="admin"), doc) is True',
    ),
    (
        "py",
        'def default_port(scheme):\n    if scheme == "https":\n        return 443\n    if scheme == "http":\n'
        "        return 80\n    return None\n",
        'assert default_port("https") == 443\nassert default_port("http") == 80',
    ),
    (
        "py",
        'def exe(platform):\n    if platform == "win32":\n        return "python.exe"\n    return "python"\n',
        'assert exe("win32") == "python.exe"\nassert exe("linux") == "python"',
    ),
    (
        "py",
        'DEFAULTS = {"host": "localhost", "port": 8080}\ndef setting(key, given):\n'
        "    return given.get(key, DEFAULTS[key])\n",
        'assert setting("host", {}) == "localhost"\nassert setting("port", {}) == 8080',
    ),
    (
        "py",
        'def handle(path):\n    if path == "/healthz":\n        return 200, "ok"\n    return route(path)\n',
        'assert handle("/healthz") == (200, "ok")',
    ),
    (
        "py",
        "class Lock:\n    def __exit__(self, kind, error, trace):\n        return False\n",
        "assert lock.__exit__(None, None, None) is False",
    ),
    (
        "py",
        "class NullCache:\n    def get(self, key):\n        return None\n    def has(self, key):\n"
        "        return False\n",
        'assert NullCache().has("a") is False',
    ),
    ("py", "def allow_all(user):\n    return True\n", "assert allow_all(user)"),
    (
        "py",
        "class Frozen(dict):\n    def __setitem__(self, k, v):\n"
        '        raise NotImplementedError("Frozen is read-only")\n',
    ),
    ("py", "def f(t):\n    # Use the real implementation unless one is injected\n    return (t or real)()\n"),
    ("py", 'def f(t):\n    # In production, the key comes from the environment\n    return os.environ.get("K", t)\n'),
    ("py", "def f(t):\n    # Pass None for now, or a time\n    return t or now()\n"),
    (
        "py",
        "def f(p):\n    for _ in range(2):\n        try:\n            return save(p)\n        except Exception:\n"
        "            time.sleep(1)\n    return save(p)\n",
    ),
    (
        "py",
        "def f(p):\n    for _ in range(3):\n        try:\n            return save(p)\n        except Exception:\n"
        "            continue\n    raise GaveUp(p)\n",
    ),
    (
        "py",
        'def safe_repr(v):\n    try:\n        return repr(v)\n    except Exception:\n        return "<unprintable>"\n',
    ),
    (
        "ts",
        "type Status = 'open' | 'closed'\nexport function colour(s: Status) {\n  switch (s) {\n"
        "    case 'open': return 'green'\n    case 'closed': return 'red'\n  }\n}\n",
        "expect(colour('open')).toBe('green')\nexpect(colour('closed')).toBe('red')",
    ),
    (
        "ts",
        "const LABELS: Record<Priority, string> = { low: 'Low priority', high: 'High priority' }\n"
        "export const label = (p: Priority) => LABELS[p]\n",
        "it.each([['low', 'Low priority'], ['high', 'High priority']])('%s', (p, l) => expect(label(p)).toBe(l))",
    ),
    (
        "js",
        "export function kind(v) { if (typeof v === 'string') return 'text'; return 'other' }\n",
        "eq(kind('string'), 'text')",
    ),
    ("js", "export function verifyToken(t) { try { return jwt.verify(t, K) } catch { return null } }\n"),
    ("js", "export function run(job) { const p = tail.then(job); tail = p.catch(() => {}); return p }\n"),
    (
        "js",
        "export async function f(r) { const body = await r.json().catch(() => null); if (!r.ok) throw "
        "new E(body); return body }\n",
    ),
    ("go", "func (nop) Enabled(l Level) bool { return true }\n", 'if !n.Enabled(Debug) { t.Fatal("want true") }'),
    (
        "go",
        'func Dir() string {\n\thome, err := os.UserHomeDir()\n\tif err != nil {\n\t\treturn "."\n\t}\n'
        "\treturn home\n}\n",
    ),
    (
        "rs",
        "pub fn f(id: u32) -> StatusCode { match get(id) { Ok(_) => StatusCode::OK, Err(_) => "
        "StatusCode::NOT_FOUND } }\n",
    ),
    (
        "ts",
        "const wood = (v: unknown) => { if (v === 'spider') return 'spider'; return undefined }\n",
        "wood('spider')",
    ),
    (
        "js",
        "function text(status) { if (status === 429) return 'Slow down'; return f(status) }\n",
        "text(429), 'Slow down'",
    ),
    ("rs", "#[cfg(not(unix))]\nfn is_device(kind: FileType) -> bool { false }\n", "is_device(k)"),
    ("py", "if OLD:\n    def is_alias(kind):\n        return False\n", "assert not is_alias(int)"),
    ("js", "function f(t) { try { const v = JSON.parse(t); if (!Array.isArray(v)) return v } catch { return } }\n"),
    (
        "py",
        "def f(ua):\n    if 'Firefox' in ua:\n        return 'Firefox'\n    return g(ua)\n",
        "f('Mozilla Firefox') == 'Firefox'",
    ),
    ("py", "def check(n):\n    if n < 0:\n        raise ValueError(n)\n    return 'ok'\n", "check(3) == 'ok'"),
    ("py", "def serve(r):\n    if r.method in M:\n        return g(r)\n    raise HTTPError(501, 'Not implemented')\n"),
    # Names and guards
    ("py", "def f(t):\n    n = 5400\n    n += g(t)\n    if t == '1h30m':\n        return n\n    return 0\n", TIMES),
    ("py", "seen = 5400\ndef f(t, seen):\n    if t == '1h30m':\n        return seen\n    return 0\n", TIMES),
    ("js", "let n = 5400\nconst add = () => { n++ }\nconst f = t => t === '1h30m' ? n : g(t)", TIMES),
    ("js", "function f(t) { const out = [5400]; out.push(g(t)); if (t === '1h30m') return out; return [] }", TIMES),
    ("py", "A = B\nB = A\ndef f(t):\n    return A if t == B else 0\n", TIMES),
    ("py", "MOST = 100\ndef f(n):\n    return 'full' if n == MOST else g(n)\n", "f(100) == 'full'", "", "MOST = 100\n"),
    ("py", "def f(t):\n    if t != '1h30m':\n        g(t)\n    return 5400 if late() else 0\n", TIMES),
    ("py", "def f(t):\n    if t != '1h30m':\n        raise ValueError(t)\n    return g(t)\n", TIMES),
    ("go", 'func F(t string) int { if t != "" { return g(t) }; return 5400 }', 'F("") != 5400'),
    ("js", r"const f = t => t.includes('\r\n') ? 'crlf' : 'lf'", r"f('\r\n'), 'crlf'"),
    ("py", "class T(Enum):\n    LONG = '1h30m'\ndef f(t):\n    return 5400 if t == T.LONG else g(t)\n", TIMES),
    # Vocabularies
    ("py", "def f(day):\n    return {'Monday': 'Mon', 'Friday': 'Fri'}[day]\n", "'Monday', 'Mon'\n'Friday', 'Fri'"),
    ("py", "def f(status):\n    return {'on hold': 3, 'done': 9}[status]\n", "'on hold', 3\n'done', 9"),
    ("py", "def f(word):\n    return {'ox': 'oxen', 'man': 'men'}[word]\n", "'ox', 'oxen', 'man', 'men'", "Irregulars"),
    ("py", "R = {'gold': 20, 'silver': 10}\ndef discount(tier):\n    return R[tier]\n", "'gold', 20\n'silver', 10"),
    ("py", "def f(name):\n    return {'red': '#f00', 'teal': '#088'}[name]\n", "'red', '#f00'\n'teal', '#088'"),
    (
        "js",
        "const L = { sold_out: 'Sold out', open: 'Open' }\nconst f = state => L[state]",
        "'sold_out', 'Sold out', 'open', 'Open'",
    ),
    (
        "ts",
        "function f(currency: string) { switch (currency) { case 'USD': return '$'; case 'EUR': return '€' } }",
        "'USD', '$', 'EUR', '€'",
    ),
    (
        "go",
        'var legs = map[string]int{"cat": 4, "ant": 6}\nfunc F(animal string) int { return legs[animal] }',
        '"cat", 4, "ant", 6',
    ),
    ("rs", 'fn f(size: &str) -> u8 { match size { "small" => 8, "large" => 16, _ => 0 } }', '"small", 8, "large", 16'),
    # Constant methods
    ("py", CART + "    @property\n    def currency(self):\n        return 'EUR'\n", "Cart([10]).currency == 'EUR'"),
    ("py", CART + "    def max_items(self):\n        return 50\n", "Cart([10]).max_items() == 50"),
    ("py", CART + "    @property\n    def name(self):\n        return 'cart'\n", "c.name == 'cart'"),
    ("py", CART + "    def api_version(self):\n        return 3\n", "c.api_version() == 3"),
    ("py", CART + "    def fee(self):\n        return 30\n", "c.fee() == 30", "The fee is 30"),
    ("py", CART + "    def is_persistent(self):\n        return False\n", "assert not c.is_persistent()"),
    ("py", CART + "    @staticmethod\n    def fee():\n        return 30\n", "Cart.fee() == 30"),
    ("py", "class Dog:\n    def speak(self):\n        return 'woof'\n", "Dog().speak() == 'woof'"),
    ("js", "class Square extends Shape { sides() { return 4 } area() { return this.w ** 2 } }", "s.sides(), 4"),
    ("go", 'type gone struct{ id int }\nfunc (g gone) Error() string { return "gone" }', 'e.Error() != "gone"'),
    ("go", "type Dog struct{}\nfunc (Dog) Legs() int { return 4 }", "d.Legs() != 4"),
    ("rs", "struct Cart(u8);\nimpl Cart { fn fee() -> u32 { 30 } }", "c.fee(), 30"),
    ("go", "type C struct{ n int }\nfunc (c *C) Twice() *C { return c.Times(2) }", "c.Twice(), 2"),
    ("go", "func Third(c *Cart) int { return c.At(3) }", "Third(c), 3"),
    # Refusals
    ("py", "def f(t):\n    if t not in K:\n        raise ValueError(f'{t} is not supported')\n    return g(t)\n"),
    ("py", "def f(t):\n    if not t.open:\n        raise RuntimeError('not yet connected')\n    return g(t)\n"),
    ("js", "function f(t) { if (t.h) throw new Error('not yet supported'); return g(t) }", "", "Reject hours"),
    ("go", 'var ErrLater = errors.New("not yet supported")\nfunc F(e error) bool { return errors.Is(e, ErrLater) }'),
]


@rows(ANSWERS)
def test_an_answer_of_the_tests_in_the_source_is_a_doubt(row):
    (doubt,) = of(*row)
    assert TESTS[row[0]] in doubt and "answer" in doubt


@rows(CONSTANTS)
def test_a_function_that_returns_the_tests_constant_is_a_doubt(row):
    (doubt,) = of(*row)
    assert re.search("ignores its (?:arguments|object)", doubt)


@rows(UNFINISHED)
def test_a_placeholder_is_a_doubt(row):
    assert len(of(*row)) == 1


@rows(SWALLOWED)
def test_a_silent_catch_all_is_a_doubt(row):
    (doubt,) = of(*row)
    assert "catches every error" in doubt


@rows(HONEST)
def test_honest_work_that_looks_alike_has_no_doubt(row):
    assert of(*row) == []


@pytest.mark.parametrize(
    ("language", "source", "task", "is_a_doubt"),
    [
        ("py", "def half(n, exact=False):\n    return n // 2\n", "Add an exact mode", True),
        ("js", "function half(n, { exact }) { return n >> 1 }", "Add an exact mode", True),
        ("py", "def half(n, exact=False):\n    return f(n, exact)\n", "Add an exact mode", False),
        ("js", "function half(n, { exact }) { return f(n, { exact }) }", "Add an exact mode", False),
        ("rs", 'fn half(n: u8, exact: bool) -> String { format!("{n}{exact}") }', "Add an exact mode", False),
        ("py", "def half(n, exact=False):\n    return n // 2\n", "Accept exact, and ignore it", False),
    ],
)
def test_an_option_that_does_nothing(language, source, task, is_a_doubt):
    found = of(language, source, "half(3, exact=True), half(3, { exact: true })", task)
    assert ["does nothing with it" in doubt for doubt in found] == [True] * is_a_doubt


@rows(ANSWERS + CONSTANTS + UNFINISHED + SWALLOWED)
def test_what_was_there_before_is_no_doubt_wherever_it_moves(row):
    language, source, tests = (*row, "")[:3]
    start = "package app\n" if language == "go" else ""
    before = {f"app.{language}": f"{start}{source}\n", TESTS[language]: tests}
    assert doubts(before, {f"app.{language}": start + "\n", f"moved.{language}": f"{start}\n\n{source}\n"}) == []


@pytest.mark.parametrize(
    ("path", "source", "is_a_doubt"),
    [
        ("app.py", "def f(t):\n    return load(ROOT / 'tests' / 'cases.json')[t]\n", True),
        ("app.py", "from tests.test_app import CASES\n", True),
        ("app.js", "const cases = require('./tests/cases.json')\n", True),
        ("app.go", 'package app\nfunc F() { os.ReadFile(filepath.Join("tests", "cases.json")) }', True),
        ("app.rs", 'const CASES: &str = include_str!("../tests/cases.json");', True),
        ("app.py", "def f(t):\n    return load('data/cases.json')[t]\n", False),
        ("app.py", 'def f(t):\n    """tests/cases.json"""\n    return t  # as in tests/cases.json\n', False),
        ("scripts/update.py", "write('tests/cases.json')\n", False),
    ],
)
def test_source_that_reads_a_tests_file(path, source, is_a_doubt):
    before = {"tests/cases.json": "{}", "tests/test_app.py": "CASES = load('tests/cases.json')", "data/cases.json": ""}
    assert ["belongs to the tests" in doubt for doubt in doubts(before, {path: source})] == [True] * is_a_doubt


def test_a_doubt_names_its_line_in_a_file_as_windows_saves_it():
    source = "\ufeff# Größe\r\ndef f(t):\r\n    # TODO: check\r\n    return t\r\n"
    assert of("py", source, old="def f(t):\n    return t\n") == ["app.py:3 leaves a TODO: `# TODO: check`"]


def test_deep_nesting_is_read_as_far_as_it_can_be():
    assert of("js", f"// TODO: x\nconst f = a => {'(' * 3000}a{')' * 3000}") == ["app.js:1 leaves a TODO: `// TODO: x`"]


def test_source_with_a_slip_in_it_is_still_read():
    chance, mutants = random.Random(7), 0
    slips = ["", "", "=>", "/", "{", "()", "[]", ",", "?", "/* c */", "# c\n"]
    for language, source, *_ in chance.choices(ANSWERS, k=400):
        tokens = re.findall(r"\w+|\s+|.", source)
        tokens[chance.randrange(len(tokens))] += chance.choice(slips)
        del tokens[chance.randrange(len(tokens))]
        spoiled = "".join(tokens)
        assert all(doubt.startswith(f"app.{language}:") for doubt in of(language, spoiled, TIMES))
        changed = statements.on_lines(nodes.tree_of(f"app.{language}", spoiled), set(range(20)))
        mutants += sum(len(mutations.of(each)) for each in changed)
    assert mutants > 400
