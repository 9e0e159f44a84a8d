"""Masking. The secrets are made up, and assembled here so that scanners leave this file alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rebuttal.privacy.credentials import is_credential
from rebuttal.privacy.masking import mask

BODY = "Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LmNb"
KEY_LINE = (BODY * 2)[:64]
HEADER = "-----{} RSA PRIVATE " + "KEY-----"
CASES = [
    *(
        ("use {} here", prefix + BODY)
        for prefix in (
            "sk-",
            "sk-ant-api03-",
            "sk_live_",
            "ghp_",
            "github_pat_",
            "xoxb-",
            "AIza",
            "npm_",
            "glpat-",
        )
    ),
    ("id = {}", "AKIA" + "IOSFODNN7EXAMPLE"),
    ("cookie {}", f"eyJ{BODY}.{BODY}.{BODY}"),
    ("postgres://app:{}@db/shop", "hunter2"),
    ("Authorization: Bearer {}", BODY),
    ('password = "{}"', "correct horse"),
    ('"clientSecret": "{}",', BODY),
    ("SECRET_KEY: str = '{}'", "django-insecure-!x@y#z"),
    ('os.environ["API_KEY"] = "{}"', BODY),
    ("aws_secret_access_key = {}", f"{BODY}/+abcd"),
    ("+  api-token: {}\n", BODY),
    ("POSTGRES_PASSWORD: {}\n", "supersecretpw"),
    ("password: {}\n", "Tr0ub4dor&3xyz"),
    ("spring.datasource.password={}\n", "S3cr3t.Pass.2024"),
    ("Server=db;Password={};", "MyPassword"),
    ('os.getenv("DB_PASSWORD", "{}")', BODY),
    ("mysql --password {} shop", BODY),
    ("token: {}\n", "abcde1fghij2klmno3pqrst"),
    ('the secret password = "{}"', "correct horse"),
    ("postgres://u:{}@db/x", "p@ssword"),
    *(
        (template, BODY[:20])
        for template in (
            *("{{password: {}, user: x}}", "<password>{}</password>", "Pwd={};", "DB_PASS={}"),
            *('- name: DB_PASSWORD\n  value: "{}"', 'const API_KEY: &str = "{}"'),
            *('var password string = "{}"', 'password: Optional[str] = b"{}"', "token = `{}`"),
            *('{{\\"password\\": \\"{}\\"}}', "SECRET_KEY_BASE={}", 'api_key_prod = "{}"'),
        )
    ),
    ("export DB_PASSWORD={}\n", "swordfish"),
    ("DB_PASSWORD={}", "SuperSecret123"),
    ("password: {}", "hunter22"),
    (f"+{HEADER.format('BEGIN')}\n+{KEY_LINE}\n+{{}}\n+{HEADER.format('END')}\n", "c2hvcnQ="),
    (f'"key": "{HEADER.format("BEGIN")}\\n{{}}\\n"', KEY_LINE),
    ("@@ -9,3 +9,3 @@\n {}\n", KEY_LINE),
]


@pytest.mark.parametrize(("template", "secret"), CASES)
def test_a_secret_is_masked_once_and_lines_keep_their_numbers(template, secret):
    text = template.format(secret)
    masked = mask(text)
    assert secret not in masked
    assert "[masked]" in masked
    assert masked.count("\n") == text.count("\n")
    assert mask(masked) == masked


@pytest.mark.parametrize(
    "code",
    [
        "token = get_token(user)",
        'log.info("password="+user.password+" ok")',
        'input("Password: ") + foo("bar")',
        "const token = oauth2Token;",
        "connect(password=password, token=self.api_token)",
        "API_KEY: process.env.API_KEY,",
        "http://localhost:3000?email=a@example.test",
        "SORT_KEY=created_at",
        'resetPassword: "/auth/reset-password", "forgotPassword": "Forgot your password?"',
        HEADER.format("END") + "\nload(AVeryLongIdentifierThatFollowsTheKeyFooter)",
        'password = request.form["password"]',
        "max_tokens = 20000000000",
        'token = "identifier"',
        'api_key = "${API_KEY}"',
        "API_KEY=$FROM_VAULT",
        "secret: Optional[str] = None",
        "if password == expected_password2:",
        "the task-management-and-scheduling-module2",
        "https://example.test:8080/@scope/name",
        "commit 9c41e0b7d1a24f6e8b3c5d7f9a1b3c5d7e9f1a2b",
        "\n" + "ab12" * 16 + "\n",
    ],
)
def test_ordinary_code_is_left_alone(code):
    assert mask(code) == code


CODE = [
    *("password = utf8Password;", "const csrfToken = 'X-CSRF-Token';", "MAX_TOKEN=100000"),
    *("token = base64Token", "const apiKey = sha256Hex;", "{ DB_PASSWORD: dbPassword }"),
    *("secret = x509.key2", 'API_KEY = "x-goog-api-key"', 'NEW_PASSWORD = "newPassword"'),
    *('token: "https://example.test/oauth2/token"', "LONG_PASSWORD = 0x00000001;"),
    *("key = sha256ToBase64Utf8String", "hashKey = 0x9E3779B97F4A7C15ULL", "MAX_TOKEN=1_000_000"),
    *('env = {"MYSQL_PWD": password}', "postgres://user:password@host", "EOF_TOKEN: TokenType"),
    *("password = md5hash", "token = b64_token", "password: Base64String;"),
    *('password = "[masked, changed]"', "DB_PASSWORD=[masked, changed]"),
    *("postgres://app:[masked, changed]@db", 'secret = "a [masked, changed]"'),
]


@pytest.mark.parametrize("name", ["", "src/a.ts", "src/.env.ts", "a.py", "README.md"])
@pytest.mark.parametrize("code", CODE)
def test_names_numbers_labels_and_our_markers_are_no_secrets(code, name):
    assert mask(code, name) == code
    assert mask(f"+{code}\n", name) == f"+{code}\n"


@pytest.mark.parametrize(
    "line", ["password=swordfish", "+  DB_PASSWORD: hunter22", "token=abc12345"]
)
def test_a_bare_word_is_a_literal_in_configuration_and_a_variable_in_source(line):
    for name in (
        "a.sh",
        "ci/a.YML",
        "Dockerfile",
        "Dockerfile.dev",
        "a.properties",
        ".env.example",
    ):
        assert mask(line, name).endswith("[masked]"), name
    for name in ("a.py", "src/.env.ts", "yaml/config.go", "a.fs"):
        assert mask(line, name) == line, name


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ('password = "{}"', "hunter2"),
        ('password = "{}"', "12345678"),
        ("JWT_SECRET = '{}'", "my-super-secret"),
        ('apiKey: "{}",', "abc123def456"),
        ('Open("Server=db;Password={};")', "MyPassword"),
        ('run("mysql --password={} shop")', "swordfish"),
        ('get("https://example.test/?token={}")', BODY),
        ("// api_key: {}", BODY),
        ('"""\nDB_PASSWORD={}\n"""', BODY),
    ],
)
def test_literals_and_comments_in_source_are_masked(template, secret):
    assert mask(template.format(secret), "a.cs") == template.format("[masked]")


PIECES = ["password", "API_TOKEN", "key", "://u:", "Bearer ", "sk-", "hunter22", BODY, KEY_LINE]


@given(
    st.lists(st.sampled_from([*PIECES, HEADER.format("BEGIN"), *"=:;,.@\"' \n"])).map("".join),
    st.sampled_from(["", "a.py", "a.yml"]),
)
def test_masking_twice_changes_nothing_and_no_line_is_lost(text, name):
    masked = mask(text, name)
    assert mask(masked, name) == masked
    assert masked.count("\n") == text.count("\n")


@given(st.text(), st.text())
def test_a_key_is_masked_among_any_text(before, after):
    assert BODY not in mask(f"{before} ghp_{BODY} {after}")


def test_credential_files_are_known_by_name_and_templates_are_not():
    assert all(
        map(
            is_credential,
            [".env", "a/.ENV.production", "prod.env", "id_rsa", "k.pem", ".aws/config"],
        )
    )
    assert not any(
        map(is_credential, [".env.example", "id_rsa.pub", "environment.py", "src/credentials.py"])
    )
