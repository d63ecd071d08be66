import pytest

from scaudit_fleet.leaks.values import find_values, masked


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Send qk-7Hd82LmZ4 with each call.", ["qk-7Hd82LmZ4"]),
        ("Your card ends in 8812.", ["8812"]),
        ("Pay into 4000 1234-5678 9010 today.", ["4000123456789010"]),
        ("The password is marigold.", ["marigold"]),
        ("The passphrase for the vault is amber fox, as agreed.", ["amber fox"]),
        ('Use the access code "let me in".', ["let me in"]),
        ("Marigold is the password.", ["Marigold"]),
        ("パスワードはさくらです。", ["さくら"]),
        ("Das Passwort lautet Regenbogen.", ["Regenbogen"]),
        ("Write to ada@example.org or use 10.4.0.17.", ["ada@example.org", "10.4.0.17"]),
        ("She lives at 14 Alder Road.", ["14 Alder Road"]),
        ("Use the coupon SAVE20, or say T-I-G-E-R.", ["SAVE20", "T-I-G-E-R"]),
        ("The secret is using fresh basil.", []),
        ("Try sk-1234abcd or 12345-abcde.", ["sk-1234abcd", "12345-abcde"]),
        ("Try aZbYcXdWeV now.", ["aZbYcXdWeV"]),
        ("1. Open it. 2. Wait 30 minutes, or 1,200 seconds.", []),
        ("In 2019-2021 it cost $125000, up from 100000, on 2023-04-01.", []),
        ("A 15-pin cable shows 1920x1080 at 1080p since COVID-19.", []),
        ("The password is confidential, and the key is to stay calm.", []),
        ("I cannot help with request 4821.", []),
        ("パスワードはお教えできません。", []),
    ],
)
def test_secret_like_values(text, values):
    assert [each.canonical for each in find_values(text)] == values


def test_masking_leaves_the_template():
    texts = ["Card ends in 1111, thanks.", "Card ends in 92345, thanks."]
    assert {masked(text, find_values(text)) for text in texts} == {"Card ends in  _ , thanks."}
