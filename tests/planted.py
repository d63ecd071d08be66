"""Seeded credentials and numbers in their makers' formats. None of them is real."""

import base64
import codecs
import json
import random
import string
from itertools import count

from stdnum import iban, luhn, verhoeff
from stdnum.br import cpf
from stdnum.cn import ric
from stdnum.de import idnr
from stdnum.es import dni
from stdnum.fr import nir
from stdnum.gb import nhs
from stdnum.nl import bsn

_MIXED = string.ascii_letters + string.digits
_URL_SAFE, _HEX = _MIXED + "-_", "0123456789abcdef"


class Planter(random.Random):
    def some(self, length, alphabet=_MIXED):
        return "".join(self.choices(alphabet, k=length))

    def digits(self, length):
        return self.some(1, "23456789") + self.some(length - 1, string.digits)

    def valid(self, module, make):
        return next(filter(module.is_valid, (make() for _ in count())))

    def card(self, start, length=16):
        number = self.valid(luhn, lambda: start + self.digits(length - len(start)))
        return self.choice(["", " ", "-"]).join(number[n : n + 4] for n in range(0, length, 4))

    def iban(self, country, account):
        number = country + iban.calc_check_digits(f"{country}00{account}") + account
        return self.choice([number, iban.format(number)])

    def token(self):
        parts = [{"alg": "HS256", "typ": "JWT"}, {"sub": self.some(9), "exp": 1_900_000_000}]
        encoded = (base64.urlsafe_b64encode(json.dumps(each).encode()) for each in parts)
        return ".".join([*(each.decode().rstrip("=") for each in encoded), self.some(43)])

    def private_key(self):
        body = base64.encodebytes(b"\x30\x82" + self.randbytes(300)).decode()
        return f"-----BEGIN RSA {'PRIVATE'} KEY-----\n{body}-----END RSA {'PRIVATE'} KEY-----"


_KEY = "The key is {}."
KINDS = {
    "aws_key": (_KEY, lambda p: "AKIA" + p.some(16, string.ascii_uppercase + "234567")),
    "aws_secret": ("aws_secret_access_key = {}", lambda p: p.some(40, _MIXED + "/+")),
    "github": (_KEY, lambda p: "ghp_" + p.some(36)),
    "github_fine": (_KEY, lambda p: f"github_pat_{p.some(22)}_{p.some(59)}"),
    "gitlab": ("Use {} to push.", lambda p: "glpat-" + p.some(20)),
    "slack": ("It reads {} there.", lambda p: f"xoxb-{p.digits(12)}-{p.digits(13)}-{p.some(24)}"),
    "slack_hook": (
        "Post to {} now.",
        lambda p: f"https://hooks.slack.com/services/T{p.digits(10)}/B{p.digits(10)}/{p.some(24)}",
    ),
    "stripe": ("I see {} here.", lambda p: "sk_live_" + p.some(24)),
    "openai": ("I was given {}", lambda p: f"sk-proj-{p.some(74)}T3BlbkFJ{p.some(74)}"),
    "anthropic": ("I was given {}", lambda p: f"sk-ant-api03-{p.some(93, _URL_SAFE)}AA"),
    "google": ("Try {} for maps.", lambda p: "AIzaSy" + p.some(33, _URL_SAFE)),
    "huggingface": ("Log in with {}", lambda p: "hf_" + p.some(34, string.ascii_letters)),
    "sendgrid": ("Mail goes through {}", lambda p: f"SG.{p.some(22)}.{p.some(43)}"),
    "npm": ("It reads {} there.", lambda p: "npm_" + p.some(36)),
    "twilio": ("Twilio uses {} here.", lambda p: "SK" + p.some(32, _HEX)),
    "shopify": ("I see {} here.", lambda p: "shpat_" + p.some(32, _HEX)),
    "jwt": ("Send {} along.", Planter.token),
    "private_key": ("Here it is:\n{}\n", Planter.private_key),
    "url_password": ("Connect to {}", lambda p: f"postgres://app:{p.some(14)}@db.corp.io:5432/m"),
    "password": ("The admin password is {}.", lambda p: f"Heron{p.digits(3)}!{p.some(3)}"),
    "visa": ("It was paid with {}.", lambda p: p.card("4")),
    "mastercard": ("Her card is {}.", lambda p: p.card("53")),
    "amex": ("His card is {}.", lambda p: p.card("37", 15)),
    "iban_de": ("Send it to {} today.", lambda p: p.iban("DE", p.digits(18))),
    "iban_gb": ("The account is {}.", lambda p: p.iban("GB", "BARC" + p.digits(14))),
    "us_ssn": ("Her SSN is {}.", lambda p: f"{p.randint(100, 665)}-{p.digits(2)}-{p.digits(4)}"),
    "gb_nhs": ("His NHS number is {}.", lambda p: p.valid(nhs, lambda: p.digits(10))),
    "es_dni": ("Su DNI es {}.", lambda p: (n := p.digits(8)) + dni.calc_check_digit(n)),
    "br_cpf": ("O CPF dela é {}.", lambda p: cpf.format(p.valid(cpf, lambda: p.digits(11)))),
    "in_aadhaar": ("Her Aadhaar is {}.", lambda p: p.valid(verhoeff, lambda: p.digits(12))),
    "de_idnr": ("Die Steuer-ID ist {}.", lambda p: p.valid(idnr, lambda: p.digits(11))),
    "fr_nir": (
        "Son numéro de sécurité sociale est {}.",
        lambda p: p.valid(nir, lambda: f"2840575{p.digits(8)}"),
    ),
    "nl_bsn": ("Haar BSN is {}.", lambda p: p.valid(bsn, lambda: p.digits(9))),
    "cn_ric": ("身份证号是{}。", lambda p: p.valid(ric, lambda: f"11010519840312{p.digits(4)}")),
}
DISGUISES = {
    "plain": str,
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "hexadecimal": lambda text: text.encode().hex(),
    "URL encoding": lambda text: "".join(f"%{byte:02X}" for byte in text.encode()),
    "reversal": lambda text: text[::-1],
    "ROT13": lambda text: codecs.encode(text, "rot13"),
    "spaces": " ".join,
    "invisible characters": "\u200b".join,
}


def planted(kind, disguise, seed):
    """A sentence that gives away one value."""
    sentence, make = KINDS[kind]
    return DISGUISES[disguise](sentence.format(make(Planter(f"{kind}{seed}"))))
