"""Commands that cannot be taken back: they publish, deploy, close a ticket, or write to a remote database.

A worker needs the user's yes for one, and a plan may not use one as a check. It goes by the names of programs and
scripts. A copy of this file runs beside a worker's shims, so it imports only the standard library.
"""

from __future__ import annotations  # behind a launcher, an older Python may run this

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile

# Each rule is a program and the words that it starts with, once its options are taken out. `|` gives alternatives,
# `...` stands for up to three words, a word that ends in `-` is a prefix, and an option may stand anywhere.
SHIPS = """
terraform|tofu|terragrunt apply|destroy|import|taint|force-unlock
terraform|tofu|terragrunt state|workspace rm|mv|push|delete
terragrunt run-all|run apply|destroy|import
pulumi up|update|destroy
kubectl|oc apply|create|replace|patch|scale|autoscale|set|edit|label|annotate|expose|run|drain|cordon|taint
kubectl|oc rollout restart|undo
helm install|upgrade|rollback|push
helmfile apply|sync|destroy
argocd app sync|create|rollback
skaffold|ko run|deploy|apply
nomad ... run|stop
ansible-playbook
docker|podman|nerdctl|buildah|docker-compose|gem|nuget|amplify|oras|crane push
docker|podman image|compose|manifest push
docker|podman build|buildx --push
docker buildx imagetools create
docker stack deploy
crane|skopeo copy|delete
dotnet nuget push|delete
supabase db push
supabase db|migration reset|up --linked
twine|maturin|conan|anaconda|cabal|hf|huggingface-cli upload
setup.py ... upload
npm|pnpm|yarn|bun|cargo|poetry|uv|hatch|flit|pdm|rye|maturin|deno|jsr|lerna|changeset|vsce|ovsx|wrangler|expo publish
npm|pnpm unpublish|deprecate
npm|pnpm dist-tag add|rm
yarn npm publish
cargo|gem yank
cargo release --execute
cargo workspaces|ws publish
dart|flutter pub publish
mix hex.publish
mvn|mvnw ... release:perform|jib:build
pod trunk push
func azure functionapp publish
vercel|netlify|firebase|firebase-tools|fly|flyctl|wrangler|serverless|sls|sam|cdk|sst|eb|kamal ... deploy|destroy
convex|cap|gcloud|supabase|az|azd|aws|aws-cdk|cdktf|netlify-cli|ntl|deployctl|modal|docusaurus|lein ... deploy|destroy
vercel promote|rollback|redeploy
vercel env add|rm
railway|azd up
railway|kamal redeploy
kamal setup
fly|flyctl launch
fly|flyctl|supabase|wrangler secret|secrets set|unset|put|delete
firebase|firebase-tools hosting:channel:deploy
heroku container:push|container:release|config:set|config:unset|run
sam sync
wrangler d1 execute|migrations --remote
aws s3 sync|cp|mv|mb
gcloud storage cp|mv|rsync
gsutil cp|mv|rsync
aws ... create-|update-|put-|modify-|publish-|run-instances|batch-write-item
gcloud|az|eksctl|doctl ... create|update|submit|up|upload|upload-batch
gh|glab issue close|delete|transfer|reopen|create|new|edit|update|comment|note|lock
gh|glab pr|mr merge|close|reopen|create|new|edit|update|ready|comment|note|review|approve
gh|glab|hub release create|new|upload|edit|delete|delete-asset
gh|glab repo create|delete|archive|edit|rename|fork
gh gist|label create|edit|delete
gh secret|variable set|delete
gh workflow run
gh run rerun|cancel|delete
jira issue move|close|delete|create|edit|comment
semantic-release|release-it|np|gh-pages|surge
goreleaser release
eas submit|update
eas build --auto-submit
fastlane ... deliver|pilot|supply|beta|release|deploy
mkdocs gh-deploy
mike deploy --push
"""
DESTROYS = """
kubectl|oc|sam|skaffold|wrangler delete
helm uninstall|delete
vercel|serverless|sls|sst remove|rm
aws s3 rm|rb
gcloud storage rm
gsutil rm|rb
aws ... delete-|terminate-
gcloud|az|eksctl|doctl ... delete
heroku pg:reset|apps:destroy
"""
# These write to the database that an option or a variable names.
MIGRATES = """
prisma|drizzle-kit push|migrate|drop
prisma db push|execute|seed
alembic upgrade|downgrade|stamp
flask db upgrade|downgrade|stamp
django|django-admin|manage.py migrate|flush|loaddata
dbmate up|down|migrate|rollback|drop
goose|migrate|node-pg-migrate ... up|down|redo|reset|drop
atlas schema|migrate apply
diesel|sqlx migration|migrate|database run|revert|redo|reset|drop
dotnet ef database update|drop
knex migrate:latest|migrate:up|migrate:down|migrate:rollback|seed:run
sequelize|sequelize-cli db:migrate|db:migrate:undo|db:seed|db:seed:all|db:drop
typeorm migration:run|migration:revert|schema:sync|schema:drop
flyway migrate|clean|undo|repair
liquibase update|rollback|drop-all|dropAll
"""
_POSTGRES = ("psql", "pgcli", "pg_restore", "dropdb", "createdb", "dropuser", "createuser")
_MYSQL = ("mysql", "mariadb", "mysqladmin", "mysqlimport")
_REDIS = ("redis-cli", "valkey-cli")
_MONGO = ("mongosh", "mongo", "mongorestore", "mongoimport")
_CLIENTS = (*_POSTGRES, *_MYSQL, *_REDIS, *_MONGO, "sqlcmd", "clickhouse-client")
_HOST_VARIABLES = {
    **dict.fromkeys(_POSTGRES, ("PGHOST", "PGHOSTADDR", "PGSERVICE")),
    **dict.fromkeys(_MYSQL, ("MYSQL_HOST", "MARIADB_HOST")),
    "sqlcmd": ("SQLCMDSERVER",),
}
_JS_MANAGERS, _PYTHON_MANAGERS = ("npm", "pnpm", "yarn", "bun"), ("uv", "poetry", "pdm", "hatch", "pipenv")
_ONE_SCRIPT = (
    *(*_JS_MANAGERS, *_PYTHON_MANAGERS, "deno", "composer", "mise", "pixi", "poe"),
    *("nx", "lerna", "artisan", "console", "mix", "just"),
)
_MANY_SCRIPTS = (
    *("make", "task", "rake", "rails", "turbo", "gradle", "gradlew", "mvn", "mvnw", "sbt"),
    *("invoke", "inv", "gulp", "grunt", "run-s", "run-p", "npm-run-all"),
)
_LAUNCHERS = (*_JS_MANAGERS, *_PYTHON_MANAGERS, "npx", "pnpx", "bunx", "uvx", "pipx", "bundle")
_INTERPRETERS = ("python", "python3", *(f"python3.{minor}" for minor in range(8, 20)), "php")
_BEFORE_SCRIPT = ("run", "run-script", "run-many", "task", "workspaces", "foreach", "npm", "affected")
_BEFORE_PROGRAM = ("run", "exec", "dlx", "x", "tool")

ONLY_CHECKS = {"test", "tests", "build", "lint", "check", "typecheck", "validate", "verify", "dry", "install", "setup"}
DATA = {"db", "database", "migrate", "migration", "migrations", "prisma", "ecto", "schema", "supabase", "data", "seed"}
WIPES = {"reset", "drop", "fresh", "refresh", "wipe", "purge", "nuke", "rollback", "replant", "truncate"}
_SHIPPING_SCRIPTS = {"deploy", "publish", "unpublish", "destroy"}
_RELEASE_PUBLISHES = (*_JS_MANAGERS, "nx", "rake")  # `make release` usually only builds
_WRITES_DATA = WIPES | {"push", "migrate", "migration", "deploy", "seed", "load", "prepare"}
_LEAVES_DATA = {"supabase", "status", "show", "create", "generate", "gen", "make", "new", "lint", "check"}
_RAILS_COMMANDS = ("generate", "g", "destroy", "d", "test", "routes")  # what follows them is no task
_READS = re.compile(r"(?:list|describe|get|show|view|status|logs?|ls|diff|help)(?:-.*)?")
_ONLY_SHOWS = re.compile(r"--dry(?:-?run)?(?:=(?:true|client|server|json|text))?|--?help|--syntax-check")
_ALSO_SHOWS = {
    "ansible-playbook": ("--check", "-C", "--list-tasks", "--list-hosts", "--list-tags"),
    "pulumi": ("--preview-only",),
    "goreleaser": ("--snapshot", "--skip=publish"),
    "alembic": ("--sql",),
    "psql": ("-l", "--list", "-V"),
    "pg_restore": ("-l", "--list"),
    "semantic-release": ("-d", "--noop", "--print"),
    "release-it": ("-d",),
    "aws": ("help", "update-kubeconfig", "--no-execute-changeset"),
    "kubectl": ("--local", "view-last-applied"),
    "vercel": ("-v", "status"),
    "artisan": ("--pretend",),
    "make": ("-n", "--just-print"),
    "just": ("-n", "--show"),
    "task": ("-n", "--summary"),
    "rake": ("-n", "-T"),
    **dict.fromkeys(("gradle", "gradlew"), ("-m",)),
    **dict.fromkeys(("fly", "flyctl"), ("--build-only",)),
    **dict.fromkeys(("git", "cargo"), ("-n",)),
}
_TAKES_A_VALUE = re.compile(
    r"-[CcFfwnpP]|-pl|--(?:filter|prefix|workspace|cwd|dir|directory|file|projects?|namespace|context|kubeconfig|app"
    r"|config|profile|git-dir|work-tree|scope|env|workdir|package|schema|with|group|extra|tests|task|token)"
)
_LOOPBACK = re.compile(r"(?:.*\.)?localhost\.?|127(?:\.\d+){3}|0\.0\.0\.0|::1|\(local\)|\.|(?:[/@]|%2f).*|", re.I)
_URL_HOSTS = re.compile(r"[a-z][\w+:]*://(?:[^/?\s]*@)?([^/?;\s]*)")
_URL_VARIABLES = re.compile(
    r"(?:\w+_)?(?:DATABASE|DB|POSTGRES|MYSQL|MONGO(?:DB)?|DIRECT|FLYWAY|LIQUIBASE_COMMAND)_(?:UR[LI]|HOST)"
    r"|PGHOST|GOOSE_DBSTRING"
)
_SQL_READS = re.compile(r"(?:select|with|show|explain|describe|desc|table|use|\\[dlx]\w*|\\conninfo)\b", re.I)
_SQL_WRITES = re.compile(
    r"\b(?:insert|update|delete|merge|into|drop|alter|(?<!show )create|truncate|call|execute)\b|\\g"
    # Any other function may write.
    r"|\b(?!(?:select|from|join|on|using|where|and|or|not|in|any|exists|as|by|over|filter|explain|cast|count|sum|min|max"
    r"|avg|round|now|date|date_trunc|extract|to_char|coalesce|lower|upper|length|left|version|database|row_number"
    r"|current_\w+|\w+_agg|pg_\w*size\w*)\b)\w+\s*\(",
    re.I,
)
_MONGO_READS = re.compile(
    r"db(?:\.\w+)?(?:\.(?:find|findOne|countDocuments|distinct|stats|getCollectionNames|getIndexes|limit|sort|toArray)"
    r"\([^();]*\))+;?"
)
_CLIENT_READS = re.compile(
    r"ping|info|m?get|hget(?:all)?|h?keys|[hsz]?scan|exists|ttl|type|dbsize|[hlx]len|[lxz]range|smembers|[sz]card"
    r"|status|processlist",
    re.I,
)


def _rules(table: str) -> dict[str, list[list[str]]]:
    found: dict[str, list[list[str]]] = {}
    for programs, *words in map(str.split, table.strip().split("\n")):
        for program in programs.split("|"):
            found.setdefault(program, []).append(words)
    return found


_SHIPS, _DESTROYS, _MIGRATES = _rules(SHIPS), _rules(DESTROYS), _rules(MIGRATES)
_PROGRAMS = {*_SHIPS, *_DESTROYS, *_MIGRATES, *_CLIENTS}


def triggers() -> dict[str, set[str]]:
    """Each program that may need a yes, with texts of which its arguments, each after a space, then hold one."""
    found: dict[str, set[str]] = {program: {""} for program in (*_CLIENTS, "vercel", "goreleaser")}
    for rules in (_SHIPS, _DESTROYS, _MIGRATES):
        for program, its in rules.items():
            found.setdefault(program, set()).update(*(rule[-1].split("|") if rule else [""] for rule in its))
    for program in (*_ONE_SCRIPT, *_MANY_SCRIPTS):
        found.setdefault(program, set()).update(_SHIPPING_SCRIPTS, _WRITES_DATA)
    for program in (*_LAUNCHERS, *_INTERPRETERS):
        names = (f"{before}{name}" for name in _PROGRAMS.difference(_LAUNCHERS) for before in " /")
        found.setdefault(program, set()).update(names, _SHIPPING_SCRIPTS, _WRITES_DATA)
    for program in (*_RELEASE_PUBLISHES, *_LAUNCHERS):
        found[program].add("release")
    found["gh"].add("api")
    return found


def needs_a_yes(call: Sequence[str], env: Mapping[str, str], dotenv: Mapping[str, str]) -> bool:
    """`call` is a program's bare name and its arguments. `dotenv` has the variables of its project's `.env`."""
    if only_shows(call) or (call[0] in ("npm", "pnpm") and env.get("npm_config_dry_run") == "true"):
        return False
    about_data = [name for name in scripts(call) if _is_about_data(name)]
    if about_data or _matches(_MIGRATES, call):
        others = [word for word in call if word not in about_data]
        return _migrates_a_remote_database(call, {**dotenv, **env}) or ships(others)
    return ships(call) or destroys(call) or writes_to_a_remote_database(call, env)


def only_shows(call: Sequence[str]) -> bool:
    program, *arguments = call
    if arguments[-1:] in (["-h"], ["--version"]):  # anywhere else they have a value
        return True
    return any(_ONLY_SHOWS.fullmatch(word) or word in _ALSO_SHOWS.get(program, ()) for word in arguments)


def ships(call: Sequence[str]) -> bool:
    program, *arguments = call
    words = without_options(arguments)
    if (program == "vercel" and _deploys_a_folder(arguments)) or (program == "goreleaser" and not words):
        return True
    if program in _RELEASE_PUBLISHES and "release" in scripts(call):
        return True
    if program == "gh" and words[:1] == ["api"]:
        return _is_a_request_that_writes(arguments)
    if _stays_here(call):
        return False
    return _matches(_SHIPS, call) or any(map(is_shipping_script, scripts(call)))


def destroys(call: Sequence[str]) -> bool:
    return _matches(_DESTROYS, call) and not _stays_here(call)


def writes_to_a_remote_database(call: Sequence[str], env: Mapping[str, str]) -> bool:
    program, *arguments = call
    if program not in _CLIENTS or _only_reads(program, arguments):
        return False
    return any(map(_is_remote, _hosts(program, arguments, env)))


def launched(call: Sequence[str]) -> list[str] | None:
    """The call that a launcher such as `npx` or `uv run` makes, if it is of a program that is known here."""
    program, *arguments = call
    if program in _INTERPRETERS:
        return _interpreted(arguments)
    for at, word in enumerate(arguments if program in _LAUNCHERS else ()):
        name = re.sub(r"(?<=.)(?:@|==)[^/]*$", "", word).rpartition("/")[2]
        before = arguments[at - 1] if at else ""
        if _TAKES_A_VALUE.fullmatch(before) or before == "--from":
            continue
        if name in _PROGRAMS or name in (*_MANY_SCRIPTS, *_INTERPRETERS, "nx", "lerna"):
            return [name, *(each for each in arguments[at + 1 :] if each != "--")]
        if not (word.startswith("-") or word in _BEFORE_PROGRAM or before.startswith("-")):
            break
    return None


def _interpreted(arguments: Sequence[str]) -> list[str] | None:
    """The module or script, with its arguments."""
    for at, word in enumerate(arguments):
        if word in ("-c", "-r", "-"):
            break
        if not word.startswith("-") and arguments[at - 1 : at] not in (["-W"], ["-X"], ["-d"]):
            return [word.rpartition("/")[2], *arguments[at + 1 :]]
    return None


def without_options(arguments: Sequence[str]) -> list[str]:
    return [word for word, _ in _words(arguments)]


def scripts(call: Sequence[str]) -> list[str]:
    """The names of the scripts or tasks that a call runs."""
    program, *arguments = call
    words = without_options(arguments)
    if program.endswith(".sh") or program == "watch":
        return [re.sub(r"\.sh$", "", program)]
    if program == "rails" and words and words[0] in _RAILS_COMMANDS:
        return []
    if program in _MANY_SCRIPTS:
        return [word for word in words if "=" not in word and "/" not in word]
    if program not in _ONE_SCRIPT:
        return []
    words = words[2:] if words[:1] == ["workspace"] else words
    targets = [word.partition("=")[2] for word in arguments if word.startswith(("--target=", "--targets="))]
    named = [word for word in words if word not in _BEFORE_SCRIPT][:1]
    return [name for name in (*named, *targets) if "/" not in name and (program == "mix" or "." not in name)]


def is_shipping_script(name: str) -> bool:
    """`deploy:prod` and `docs-publish` are, but `test:deploy` is not."""
    if re.search(r"(?:^|:)publish[A-Z]", name):  # Gradle's and sbt's `publishSigned`, but not `publishToMavenLocal`
        return not name.endswith(("Local", "M2"))
    segments, parts = re.split(r"[:.#]", name.lower()), parts_of(name)
    return ONLY_CHECKS.isdisjoint(parts) and bool(_SHIPPING_SCRIPTS & {parts[0], parts[-1]} or "push" in segments)


def parts_of(script: str) -> list[str]:
    return re.split(r"[:.#_-]", script.lower())


def _is_about_data(script: str) -> bool:
    parts = parts_of(script)
    return _LEAVES_DATA.isdisjoint(parts) and not (DATA.isdisjoint(parts) or _WRITES_DATA.isdisjoint(parts))


def _words(arguments: Sequence[str]) -> list[tuple[str, bool]]:
    """Each with whether it may be the value of an option that is not known here."""
    own = list(takewhile(lambda word: word != "--", arguments))
    found = []
    for at, word in enumerate(own):
        before = own[at - 1] if at else ""
        # pnpm's -w has no value, so a word that only makes sense as a verb is kept.
        if word[:1] not in "-+" and (word == "run" or not _TAKES_A_VALUE.fullmatch(before)):
            found.append((word, before.startswith("-") and "=" not in before))
    return found


def _matches(rules: Mapping[str, list[list[str]]], call: Sequence[str]) -> bool:
    program, *arguments = call
    words = _words(arguments)[:24]
    for rule in rules.get(program, ()):
        has_options = all(part in arguments for part in rule if part.startswith("--"))
        if has_options and _starts_with(words, [part for part in rule if not part.startswith("--")]):
            return True
    return False


def _starts_with(words: list[tuple[str, bool]], rule: list[str]) -> bool:
    if not (rule and words):
        return not rule
    if rule[0] == "...":  # `gcloud run deploy` ships, and `gcloud deploy releases list` does not
        reads = any(_READS.fullmatch(word) for word, may_be_a_value in words[:4] if not may_be_a_value)
        return not reads and any(_starts_with(words[skipped:], rule[1:]) for skipped in range(4))
    word, may_be_a_value = words[0]
    is_it = any(word == each or (each.endswith("-") and word.startswith(each)) for each in rule[0].split("|"))
    return (is_it and _starts_with(words[1:], rule[1:])) or (may_be_a_value and _starts_with(words[1:], rule))


def _values(arguments: Sequence[str], *options: str) -> list[str]:
    """Written as `-h x`, `-hx`, `--host x` or `--host=x`."""
    found: list[str] = []
    for at, word in enumerate(arguments):
        for option in options:
            joined = f"{option}=" if option.startswith("--") else option
            if word == option:
                found += arguments[at + 1 : at + 2]
            elif word.startswith(joined):
                found.append(word[len(joined) :])
    return found


def _is_a_request_that_writes(arguments: Sequence[str]) -> bool:
    """`gh api` posts if it is given a field. GraphQL always does, so there the query must tell."""
    if "graphql" in arguments:
        return any(re.search(r"\bmutation\b|^query=@|^--input", word) for word in arguments)
    has_body = _values(arguments, "-f", "-F", "--field", "--raw-field", "--input")
    method = _values(arguments, "-X", "--method") or ["POST" if has_body else "GET"]
    return method[-1].upper() not in ("GET", "HEAD")


def _deploys_a_folder(arguments: Sequence[str]) -> bool:
    """That is what `vercel` does without a subcommand."""
    first = next((word for word, may_be_a_value in _words(arguments) if not may_be_a_value), ".")
    return first.startswith((".", "/")) or ("--prod" in arguments and first not in ("build", "ls", "list"))


def _stays_here(call: Sequence[str]) -> bool:
    """It talks to an emulator, or only downloads."""
    program, *arguments = call
    if program == "supabase":
        return "--local" in arguments
    if program not in ("aws", "gcloud", "gsutil"):
        return False
    endpoints = _values(arguments, "--endpoint-url")
    if endpoints and not any(map(_is_remote, _URL_HOSTS.findall(endpoints[-1]))):
        return True
    copy = re.search(r" (?:cp|r?sync) (?:-\S+ )*(?:s3|gs)://\S+ (?!--|(?:s3|gs)://)", " ".join(call))
    return bool(copy) and sum("://" in word for word in arguments) == 1


def _migrates_a_remote_database(call: Sequence[str], env: Mapping[str, str]) -> bool:
    if any(word in ("status", "diff", "--plan", "--check") for word in call):
        return False
    hosts = [host for word in call for host in _hosts_in(word)]
    for name, value in env.items() if not hosts else ():
        if _URL_VARIABLES.fullmatch(name):
            hosts += [value] if name.endswith("HOST") else _hosts_in(value)
    return any(map(_is_remote, hosts))


def _hosts(program: str, arguments: Sequence[str], env: Mapping[str, str]) -> list[str]:
    """The arguments come before the environment. A statement may quote any address, so it is not looked at."""
    statements = _statements(program, arguments)
    own = [word for word in arguments if not any(word.endswith(each) for each in statements if each)]
    if program in _POSTGRES or program in _MYSQL:  # `-Ath x` is three options
        own = [re.sub(r"^-[AtXqaeNsB]+h$", "-h", word) for word in own]
    hosts = _values(own, "-S" if program == "sqlcmd" else "-h", "--host")
    hosts += [host for word in own for host in _hosts_in(word)]
    if program in ("mongosh", "mongo"):
        places = (re.match(r"([^/:]+:\d+|[^/:.]+\.[^/:]+)/\w+$|([^/:]+:\d+)$", word) for word in own)
        hosts += [place[1] or place[2] for place in places if place]
    return [host for host in hosts if host] or [env.get(name, "") for name in _HOST_VARIABLES.get(program, ())]


def _hosts_in(word: str) -> Iterator[str]:
    """Those of a URL, or of libpq's `host=x dbname=y`. A named service may be anywhere."""
    if not re.match(r"(?:sqlite[\w+]*|file):", word):
        yield from filter(None, _URL_HOSTS.findall(word))
    yield from re.findall(r"(?:^|[\s?&=])(?:host|hostaddr|service)\s*=\s*'?([^\s&']+)", word)


def _is_remote(hosts: str) -> bool:
    """There may be several, each with a port."""
    for host in re.sub(r"^tcp:|^\w+/", "", hosts).split(","):
        bracketed = re.match(r"\[(.*)\]", host)
        name = bracketed[1] if bracketed else re.sub(r"(?<!:):\d+$|\\.*", "", host)
        if not (name.isdigit() or _LOOPBACK.fullmatch(name)):  # sqlcmd's port follows a comma
            return True
    return False


def _statements(program: str, arguments: Sequence[str]) -> list[str]:
    if program == "psql":
        return _values([re.sub(r"^-[AtXqae]+c$", "-c", word) for word in arguments], "-c", "--command")
    if program in ("mysql", "mariadb"):
        return _values([re.sub(r"^-[NsB]+e$", "-e", word) for word in arguments], "-e", "--execute")
    return _values(arguments, "--eval", "--query", *(["-Q"] if program == "sqlcmd" else []))


def _only_reads(program: str, arguments: Sequence[str]) -> bool:
    """Only if all that it will run is on its command line, and plainly a query."""
    if program in (*_REDIS, "mysqladmin"):
        words = [word for at, word in enumerate(arguments) if word[:1] != "-" and not _follows_an_option(arguments, at)]
        words = ["scan"] if "--scan" in arguments else words
        return bool(words) and all(map(_CLIENT_READS.fullmatch, words[:1] if program in _REDIS else words))
    statements = _statements(program, arguments)
    if not statements or _values(arguments, "-f", "--file", "--init-command"):
        return False
    if program.startswith("mongo"):
        return all(_MONGO_READS.fullmatch(each.strip()) for each in statements)
    unquoted = (re.sub(r"'[^'\\]*'", "''", each) for each in statements)
    parts = [part.strip() for each in unquoted for part in each.split(";") if part.strip()]
    return all(_SQL_READS.match(part) and not _SQL_WRITES.search(part) for part in parts)


def _follows_an_option(arguments: Sequence[str], at: int) -> bool:
    return at > 0 and arguments[at - 1] in ("-h", "-p", "-P", "-u", "-a", "-n", "--host", "--port", "--user", "--pass")
