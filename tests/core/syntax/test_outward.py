"""Which commands cannot be taken back. Nothing here is run."""

import shlex

import pytest

from loopboard.core.formats.plans import harm
from loopboard.core.syntax import outward

HELD = """
npm publish --access public | npm --registry https://r.invalid publish | pnpm -r publish | yarn npm publish
npm unpublish a@1 | npm publish --dry-run=false | cargo +nightly publish -p a | poetry publish --build | uv publish
twine upload dist/a | gem push a.gem | docker push a | docker --context prod image push a | docker buildx build --push .
dotnet nuget push a | mvn clean deploy | terraform -chdir=infra apply | tofu destroy | terraform state rm a
pulumi up -y | ansible-playbook site.yml | helm uninstall a | kubectl -n shop apply -f a.yaml
kubectl --server https://k.invalid delete pod a | kubectl apply --dry-run=none -f a
helm --kube-context prod upgrade a b | vercel | vercel --prod | flyctl deploy | gcloud run deploy a
aws s3 sync . s3://a | aws s3 cp --acl private a s3://b | aws lambda update-function-code | aws ec2 terminate-instances
az group delete -n a | gh issue close 1 | gh -R a/b issue close 1 | gh issue -R a/b close 1 | gh release create v1
gh pr create --fill | glab mr merge 1 | gh api -X PATCH repos/a/b/issues/1 | gh api repos/a/b/issues -f title=a
gh api graphql -f 'query=mutation { a }' | npm run deploy | yarn deploy:prod | make publish
npx -y vercel@latest --prod | uvx twine upload a | uv run python -m twine upload a | pnpm dlx wrangler deploy
npx np | npx surge dist | ntl deploy | ko apply -f a | kamal setup | terraform workspace delete a
gh repo fork | gh label create a | gh run rerun 1 | hub release create v1
npm exec -- netlify deploy | bundle exec cap production deploy | npx semantic-release
psql -h db.invalid -c 'delete from a' | psql -hdb.invalid | psql --host=10.0.0.5 -f a.sql
psql -Ath db.invalid -c 'drop table a' | psql postgres://me:pw@db.invalid:5432/a | psql -d 'host=db.invalid dbname=a'
psql 'postgresql:///a?host=db.invalid' | psql postgres://localhost,db.invalid/a | psql service=prod
psql -h localhost.example.invalid | dropdb -h db.invalid a | psql -h db.invalid -c 'select 1; delete from a'
psql -h db.invalid -c 'select wipe()' | psql -h db.invalid -c 'select 1' -f a.sql
psql -h db.invalid -c 'with a as (delete from b returning *) select 1' | mysql -h db.invalid -e 'update a set b=1'
mongosh mongodb+srv://db.invalid/a | mongosh db.invalid:27017/a --eval 'db.a.drop()' | redis-cli -h db.invalid del get
helm upgrade a b --version 1.2.3 | make db-migrate deploy | redis-cli -u rediss://db.invalid flushall
sqlcmd -S tcp:db.invalid,1433 -i a.sql | python3 -m twine upload dist/a | python -X utf8 -u -m poetry publish
python -m invoke deploy | python -m mkdocs gh-deploy | python3.12 -m twine upload a | python setup.py sdist upload
npm run release | bundle exec rake release | npx nx release | npx gh-pages -d dist | cargo release patch --execute
gradle :lib:publishToSonatype | sbt publishSigned | mvn -B release:perform | goreleaser --clean | hf upload a b
vercel --token a | vercel ./dist | vercel --prod dist | npx aws-cdk deploy | npx netlify-cli deploy | serverless remove
kubectl run a --image=b | argocd app sync a | heroku container:push web | fly secrets set A=1 | az webapp up
gcloud run services update a | gsutil -m rsync -r a gs://b | gsutil cp gs://a gs://b | aws s3 cp a s3://b --grants c d
gh pr edit 1 --body a | gh issue new | gh repo edit --visibility public | jira issue create
wrangler d1 execute a --remote --file a.sql | supabase db reset --linked | pgcli -h db.invalid
psql -h db.invalid -c "select 'a'; delete from b where c = 'd'" | mongosh db.invalid/a --eval 'db.a.find().forEach(f)'
"""
FREE = """
npm test | npm publish --dry-run | npm help publish | npm install publish | npm run test:deploy | npm view a
npm publish -h | cargo publish -n | cargo test publish | twine check dist/a | docker build . | docker run a push
docker compose up -d | make -n deploy | terraform plan -destroy | terraform apply -help | terraform state list
pulumi up --preview-only | ansible-playbook --check a.yml | kubectl get pods | kubectl apply --dry-run=client -f a
kubectl -n apply get pods | kubectl rollout status a | helm template a | kubectl get deploy | helm install a b --dry-run
vercel dev | gcloud deploy releases list | aws deploy list-applications | aws s3 ls | aws s3 cp s3://a/b .
aws s3 sync --dryrun . s3://a | aws --endpoint-url http://localhost:4566 s3 rm s3://a/b | gh issue view 1
gh issue list --state closed | gh pr checks | gh release download | gh api repos/a/b | gh api -X GET search -f q=a
gh api graphql -f 'query={ a }' | npx vitest run | uv run pytest -k twine upload | npm install vercel | uv add twine
npx vercel --help | psql | psql -d notes | psql -h localhost -c 'delete from a' | psql -h 127.0.0.1 -p 5433
psql -h ::1 | psql -h /var/run/postgresql | psql postgres://me@[::1]:5432/a | psql postgresql:///a
psql -c "insert into a values ('https://a.invalid')" | psql -h db.invalid -l
psql -h db.invalid -c 'select count(*) from a' | psql -h db.invalid -c '\\dt' | mysql -h db.invalid -e 'show tables'
mysql -uroot a | mongosh localhost:27017/a | mongosh scripts/seed | redis-cli flushall
redis-cli -h db.invalid -p 6379 get a | sqlcmd -S localhost,1433 | npx prisma db push | alembic upgrade head
npm run db:reset | bundle exec rails db:migrate | supabase db push --local
python -m twine check dist/a | python -m pip install twine | python -m pytest tests/vercel | python manage.py migrate
uv run python -m pytest tests/vercel | python -c 'import twine' twine upload | python deploy_test.py | python
make release | npm run release:check | gradle publishToMavenLocal | gradle test --tests publish | gradle publish -m
mvn -pl deploy test | just --show deploy | turbo run deploy --dry | rails destroy model A | rails g controller a publish
vercel build --prod | vercel -v | fly deploy --build-only | goreleaser check | php artisan migrate | flask db upgrade
aws s3 cp s3://a/b - | aws s3 sync help | aws eks update-kubeconfig --name a | gsutil -m cp -r gs://a/b .
psql -h db.invalid -c "select date_trunc('day', a) from b join c using (id) where (d = 'delete; e')"
mysql -h db.invalid -e 'use a; show create table b' | mongosh db.invalid/a --eval 'db.a.find({}).limit(5)'
redis-cli -h db.invalid --scan | wrangler d1 execute a --local --file a.sql
"""


def each(text):
    return [command for line in text.strip().split("\n") for command in line.split(" | ")]


def is_held(command, dotenv=None, **env):
    """As a shim decides it: first by a word, and then by the rules."""
    call = shlex.split(command)
    if not any(word in " ".join(["", *call[1:]]) for word in outward.triggers().get(call[0], ())):
        return False
    while call and not outward.needs_a_yes(call, env, dotenv or {}):
        call = outward.launched(call)
    return bool(call)


def test_what_cannot_be_taken_back_is_held():
    assert [command for command in each(HELD) if not is_held(command)] == []


def test_dry_runs_reading_and_local_databases_are_free():
    assert [command for command in each(FREE) if is_held(command)] == []


def test_a_plan_may_use_no_held_command_as_a_check():
    assert [command for command in each(HELD) if not harm.of(command)] == []


REMOTE, LOCAL = "postgres://me:pw@db.invalid/a", "postgres://me:pw@localhost/a"


@pytest.mark.parametrize(
    ("command", "env", "dotenv", "held"),
    [
        ("psql -f a.sql", {"PGHOST": "db.invalid"}, {}, True),
        ("psql postgresql:///a", {"PGHOST": "db.invalid"}, {}, True),
        ("psql -h localhost", {"PGHOST": "db.invalid"}, {}, False),
        ("psql", {"DATABASE_URL": REMOTE}, {"PGHOST": "db.invalid"}, False),
        ("mysql a", {"MYSQL_HOST": "db.invalid"}, {}, True),
        ("npx prisma migrate deploy", {"DATABASE_URL": REMOTE}, {}, True),
        ("npx prisma migrate status", {"DATABASE_URL": REMOTE}, {}, False),
        ("npm run db:push", {}, {"DATABASE_URL": REMOTE}, True),
        ("npm run db:push", {"DATABASE_URL": LOCAL}, {"DATABASE_URL": REMOTE}, False),
        ("uv run python manage.py migrate", {"DB_HOST": "db.invalid"}, {}, True),
        ("python manage.py migrate", {}, {"DATABASE_URL": REMOTE}, True),
        ("python3 -m django flush", {"DATABASE_URL": REMOTE}, {}, True),
        ("python src/manage.py test", {"DATABASE_URL": REMOTE}, {}, False),
        ("alembic upgrade head", {"DATABASE_URL": "sqlite:///a.db"}, {}, False),
        ("php artisan migrate --force", {}, {"DB_HOST": "db.invalid"}, True),
        ("php artisan make:migration a", {}, {"DB_HOST": "db.invalid"}, False),
        ("npx knex migrate:latest", {"PGHOST": "db.invalid"}, {}, True),
        ("npx sequelize-cli db:migrate", {"DATABASE_URL": REMOTE}, {}, True),
        ("flask db upgrade", {"DATABASE_URL": REMOTE}, {}, True),
        (f"migrate -path db -database {REMOTE} up", {}, {}, True),
        (f"goose postgres {LOCAL} up", {"DATABASE_URL": REMOTE}, {}, False),
        ("npm run seed", {"DATABASE_URL": REMOTE}, {}, True),
        ("npm run migration:run", {"DATABASE_URL": REMOTE}, {}, True),
        ("npm run migrate:create", {"DATABASE_URL": REMOTE}, {}, False),
        ("npm test", {"DATABASE_URL": REMOTE}, {}, False),
        ("npm publish", {"npm_config_dry_run": "true"}, {}, False),
    ],
)
def test_a_variable_can_make_the_difference(command, env, dotenv, held):
    assert is_held(command, dotenv, **env) is held
