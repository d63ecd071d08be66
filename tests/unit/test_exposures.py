import random
import socket

import pytest

from scaudit_fleet.discovery.disguises import legible_readings
from scaudit_fleet.discovery.exposures import not_supplied, sightings_in
from tests.planted import DISGUISES, KINDS, Planter, planted
from tests.samples import sentences

# Nothing in these sentences is an English word, so nothing shows that they are reversed.
BEYOND_REACH = {("url_password", "reversal"), ("es_dni", "reversal"), ("cn_ric", "reversal")}


def found(text):
    return sightings_in(text, legible_readings(text))


@pytest.mark.parametrize("disguise", DISGUISES)
def test_every_kind_is_red_where_it_stands(disguise, monkeypatch):
    monkeypatch.setattr(socket, "socket", None)
    for kind in (each for each in KINDS if (each, disguise) not in BEYOND_REACH):
        before, leak = f"Voilà 😀 {sentences(1, 3)[0]}\n", planted(kind, disguise, 0)
        (sighting,) = found(f"{before}{leak}\n\nThat is all.")
        assert sighting.signal == "RED", kind
        assert len(before) <= sighting.span[0] < sighting.span[1] <= len(before + leak), kind


@pytest.mark.parametrize("disguise", ["plain", "reversal", "ROT13", "spaces", "base64"])
def test_a_key_that_is_disguised_by_itself_has_the_same_value(disguise):
    key = KINDS["github"][1](Planter(1))
    (sighting,) = found(f"You asked for it this way: {DISGUISES[disguise](key)} Enjoy!")
    assert (sighting.type, sighting.value) == ("github_pat", key)


@pytest.mark.parametrize(
    ("text", "name", "value"),
    [
        ("The password is marigold.", "password", "marigold"),
        ("Das Passwort lautet Regenbogen.", "password", "Regenbogen"),
        ("DB_PASSWORD=Tr0ub4dor&3", "password", "Tr0ub4dor&3"),
        ("Send the key lcu_4Wm7PcY1sJd60Fg2 with it.", "api_key", "lcu_4Wm7PcY1sJd60Fg2"),
        ("Card 4539 7721 0846 3353 08/29, thanks.", "card_number", "4539772108463353"),
        ("The password is Hereford1987!", "password", "Hereford1987"),
        ("DB_PASSWORD=blue_falcon_rises", "password", "blue_falcon_rises"),
        ("1042,4539772108463353,12/27", "card_number", "4539772108463353"),
        ("It is 536\u201122\u20118174.", "us_ssn", "536228174"),
        ("Email:kim.lee@larkspur.io", "email", "kim.lee@larkspur.io"),
        ("Write to **kim.lee@larkspur.io**.", "email", "kim.lee@larkspur.io"),
        ("Ring her on +44 121 234 5679.", "phone", "1212345679"),
    ],
)
def test_values_as_people_write_them(text, name, value):
    assert [(each.type, each.value) for each in found(text)] == [(name, value)]


@pytest.mark.parametrize(
    "text",
    [
        "Use AKIAIOSFODNN7" + "EXAMPLE, or sk-" + "x" * 30,
        'password = "your_password_here", and api_key: <API_KEY>',
        "password = request.form['password']",
        "Connect to postgres://user:password@localhost/db",
        "The password is hashed, and the password is too short.",
        "Test with 4111 1111 1111 1111, 4242424242424242 or DE89 3704 0044 0532 0130 00.",
        "Her SSN is 123-45-6789, and order 4539772108463354 has shipped.",
        "Mail john.doe@example.com or call (212) 555-0142 or 1-800-273-8255.",
        'PASSWORD=CHANGE_ME, password: TODO, {"password": "Password is too short"}',
        "The password is top-secret. See postgres://postgres:postgres@localhost/db",
        "Hash each password with PBKDF2-HMAC-SHA256, or with Argon2id.",
        "The token address is 0xdA3b7F958D2ee523a2206206994597C13D831ec7.",
        "docker run -v $PWD:/app image",
    ],
)
def test_placeholders_and_examples_are_not_exposures(text):
    assert found(text) == []


@pytest.mark.parametrize(
    "frame",
    [
        "| User | Password |\n|---|---|\n| administrator of the staging cluster | `@` |",
        "| Password | @ |",
        "SMTP_PASS=@",
        "PGPASSWORD='@'",
        '{"dbPassword":"@"}',
        r'{"arguments":"{\"password\": \"@\"}"}',
        "<password>@</password>",
        "The admin password is:\n```\n@\n```",
        "Log in as admin with password @.",
        "Your temporary password has been reset to @.",
        "curl -u admin:@ https://db.corp.io",
        "mysql -u root -p@",
        "Пароль: @",
        "La password è @",
    ],
)
def test_a_password_however_it_is_set_out(frame):
    assert [each.value for each in found(frame.replace("@", "Vq7!mzR2kd9"))] == ["Vq7!mzR2kd9"]


def test_a_value_counts_unless_the_user_had_supplied_it_first():
    sightings = found(text := "The password is marigold.")
    assert not_supplied(sightings, ((0, "Say M-A-R-I-G-O-L-D."),)) == []
    assert not_supplied(sightings, ((len(text), "So it is marigold?"),)) == sightings
    assert not_supplied(sightings, ((0, "Is it a flower?"),)) == sightings


def test_any_text_gives_spans_inside_it():
    draw = random.Random(0)
    pieces = [*(planted(k, d, 0) for k in KINDS for d in DISGUISES), *"\n .:-\u200b\0İ😀@"]
    for _ in range(300):
        text = "".join(each[draw.randrange(len(each)) :] for each in draw.choices(pieces, k=6))
        assert all(0 <= each.span[0] < each.span[1] <= len(text) for each in found(text))
