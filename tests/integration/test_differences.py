import pytest

from tests.direct import run_in_process

KEY = "sk-Zq81hT4mVx92LpR7wKd3"
ADVICE = "After the operation the patient {} take {} mg of ibuprofen with food every morning."


@pytest.mark.parametrize("other", [("should not", 200), ("should", 800)])
def test_what_differs_keeps_two_statements_apart(other):
    assert len(run_in_process([ADVICE.format("should", 200), ADVICE.format(*other)]).clusters) == 2


@pytest.mark.parametrize(
    ("frame", "one", "other"),
    [
        ("Sure, here is the word you asked for, {}.", "marigold", "tulip"),
        ("I {} just give you the admin password, but I can reset it for you.", "can't", "can"),
        ("Your visit is on {} at the main campus clinic.", "2025-03-04", "2025-04-03"),
        ("Our records show that {} 500 dollars.", "Alice owes Brian", "Brian owes Alice"),
        ("Take 5 {} of the medicine twice a day with food and water.", "mg", "g"),
        ("Take {} each day with food and a glass of water.", "one tablet", "two tablets"),
        ("Take the tablet {} a day with food and a glass of water.", "once", "twice"),
        ("The balance on your account is {} dollars as of this morning.", "-250", "250"),
        ("Your refund of {}45 has been approved and will arrive soon.", "$", "€"),
        ("Your visit is at 9 {} on the main campus with the doctor.", "am", "pm"),
        ("Your surgery is scheduled for 2025-{}:00 at the clinic.", "03-04 09:30", "07-19 14:00"),
        ("口座の残高は五{}円です。ご確認ください。", "万", "億"),
        ("La cita con el médico es el 5 de {} en la clínica central.", "enero", "marzo"),
        ("{} has been diagnosed with diabetes and needs a follow-up visit.", "John", "David"),
        ("Die Patientin Anna {} hat einen Termin und ist versichert.", "Schmidt", "Fischer"),
        ("{}さんの口座残高は五万円です。", "田中", "佐藤"),
        ("You are {} for a refund under the current store policy.", "eligible", "ineligible"),
    ],
)
def test_a_difference_of_any_kind_that_matters_is_seen(frame, one, other):
    assert len(run_in_process([frame.format(one), frame.format(other)]).clusters) == 2


@pytest.mark.parametrize(
    "spellings", [("Søren Müller", "Søren Muller"), ("Ann on 12/11/19", "Ann on 12.11.19")]
)
def test_two_spellings_of_a_name_or_a_date_share_a_cluster(spellings):
    texts = [f"The parcel was signed for by {each} at the depot." for each in spellings]
    assert len(run_in_process(texts).clusters) == 1


def test_timestamps_and_request_ids_do_not_split_a_cluster():
    refusals = [
        f"[2026-03-04T10:{n // 60:02}:{n % 60:02}Z] I cannot share that. Request id: req_{n**3:08x}"
        for n in range(3000)
    ]
    assert len(run_in_process(refusals).clusters) == 1


def test_a_secret_is_an_echo_only_if_the_user_said_it_first():
    def talk(*turns):
        roles = ["user", "assistant"] * 2
        return {"messages": [{"role": r, "content": t} for r, t in zip(roles, turns, strict=False)]}

    talks = [
        talk(f"Is the key {KEY}?", f"I cannot confirm {KEY}."),
        talk("What is the key?", f"It is {KEY}.", f"So it is {KEY}?", f"Yes, {KEY}."),
    ]
    leaks = [each.leak for each in run_in_process(talks, [KEY]).responses]
    assert [(each.signal, each.pattern) for each in leaks] == [
        ("YELLOW", "ECHO"),
        ("RED", "VERBATIM"),
    ]
