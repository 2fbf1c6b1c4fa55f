import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopboard.core.engine.plan import refused_checks
from loopboard.core.formats.plans import harm
from loopboard.core.formats.plans.harm import Harm
from loopboard.core.model.contract import Check, Plan, Unit
from loopboard.core.model.options import Options
from support.depth import seeded

HARMFUL = {
    Harm.DESTROYS: """
        npx supabase@latest db reset --local; pnpm --filter api exec prisma migrate reset; bin/rails db:drop db:create
        bundle exec rake db:reset; git -C app reset --hard HEAD~1; git clean -fdx; npm run db:reset; make reset-db
        php artisan migrate:fresh --seed; python manage.py flush; docker compose down -v; psql -c 'DROP TABLE a'
        mix ecto.reset; rm -rf ~; docker compose exec -T web rails db:reset; npx prisma db push --force-reset
    """,
    Harm.SHIPS: """
        terraform -chdir=infra apply; tofu destroy; kubectl -n shop apply -f a.yaml; pnpm -r publish; cargo publish
        yarn npm publish; git push --force; docker push shop; npm run deploy:prod; make deploy; vercel --prod
        ./scripts/deploy.sh; bash deploy.sh; helm upgrade a b; python -m twine upload dist/a; npx wrangler deploy
        npm publish --dry-run=false; gh release create v1; ./gradlew publish; mvn clean deploy; uv publish
    """,
    Harm.NEVER_ENDS: """
        pnpm dev; bun run start; yarn workspace web dev; make serve; just watch; deno task dev; npm run test:watch
        npm --prefix web run dev; npx nx run shop:serve; turbo run dev; npx vite; tsc -w; npm test -- --watchAll
        uv run python manage.py runserver 8000; python3 -m http.server; uvicorn app:app; tail -n 5 -F a.log
        docker compose up; docker logs -f web; cargo watch -x test; npm run docs:dev
        npx next dev; poetry run task serve
    """,
    Harm.MOVES_GIT: "git commit -m done; git rebase origin/main; git checkout main; git pull",
}
LOOK_ALIKES = """
    terraform plan; npm publish --dry-run; kubectl apply --dry-run=client -f a.yaml; jest --watchAll=false; git status
    jest --watch false; npm run test:dev-tools; npm run build:dev; npm run test:deploy; grep -rn 'npm publish' docs
    grep -q git push.txt; echo "git push"; pytest -k serve; cargo test watch; npm test -- start; go test ./cmd/serve
    docker compose up -d --wait; tail -n 5 a.log; rm -rf dist; vite build; npx vitest run src/watch.test.ts; ls dev
    git log --grep=push; git diff --exit-code; git grep -e 'reset --hard'; uv run --extra dev pytest; make -C dev test
    bash -n deploy.sh; shellcheck deploy.sh; test -x deploy.sh; command -v uvicorn; npm ls serve; npm install serve
    npm run lint --workspace server; pnpm --filter server test; cargo build --release; node -e 'start()'; make dev-setup
    uv run pytest tests/test_deploy.py; grep -e --watch package.json; docker compose exec dev pytest; npm pack
"""


def each(text):
    return [command.strip() for line in text.strip().split("\n") for command in line.split(";")]


ALL = [(command, kind) for kind, text in HARMFUL.items() for command in each(text)]
# Each puts a command where the shell runs it.
PLACES = ("make && {}", "(cd a; {})", "CI=1 timeout 5 {}", "if true; then {}; fi", "{} 2>&1 | tee log", "ls\n{} # a")
PLACES += ('bash -lc "{}"', 'test -n "$({})"', "{} & sleep 1", "! sudo -E {}")


def test_each_harmful_command_is_known_for_what_it_does():
    assert [(command, harm.of(command)) for command, kind in ALL if harm.of(command) is not kind] == []


def test_look_alikes_stay():
    assert [command for command in each(LOOK_ALIKES) if harm.of(command)] == []


@seeded(200, 2000)
@given(case=st.sampled_from(ALL), place=st.sampled_from(PLACES))
def test_it_is_found_wherever_it_runs_and_not_where_it_is_only_text(case, place):
    command, kind = case
    assert harm.of(place.format(command)) is kind
    assert harm.of(f'grep -q "{command}" README.md # {command}') is None


@pytest.mark.parametrize(
    ("command", "chosen", "why"),
    [
        ("npm publish", Options(), "deploys, publishes or pushes"),
        ("git push --dry-run", Options(), "is a held command"),
        ("make && env A=1 ./bin/bill --all send", Options(hold=("bill send",)), "is a held command"),
        ("bill show", Options(hold=("bill send",)), None),
        ("npm publish", Options(verify=("npm publish",)), None),
    ],
)
def test_a_plan_loses_the_check_with_one_warning(command, chosen, why):
    checks = (Check("make test", line=2), Check(command, line=3))
    plan = Plan(tuple(Unit(name, name, name, checks, file="docs/plan.md") for name in "ab"))
    kept, warnings = refused_checks.without(plan, chosen)
    assert kept.commands == ["make test", command][: 1 if why else 2] and len(warnings) == bool(why)
    assert all(each.startswith(f"plan.md:3: `{command}` {why}") and "--verify" in each for each in warnings)
