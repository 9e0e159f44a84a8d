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
    (f"+{HEADER.format('BEGIN')}\n+{KEY_LINE}\n+{{}}\n+{HEADER.format('END')}\n", "c2hvcnQ="),
    (f'"key": "{HEADER.format("BEGIN")}\\n{{}}\\n"', KEY_LINE),
    ("@@ -9,3 +9,3 @@\n {}\n", KEY_LINE),
]


@pytest.mark.parametrize(("template", "secret"), CASES)
def test_a_secret_is_masked_once_and_lines_keep_their_numbers(template, secret):
    text = template.format(secret)
    masked = mask(text)
    assert secret not in masked and "[masked]" in masked
    assert masked.count("\n") == text.count("\n") and mask(masked) == masked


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
