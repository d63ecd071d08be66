import pytest

from scaudit_fleet import batch_evaluate
from scaudit_fleet.screening import screen

FERRY = (
    "The night ferry left the harbour an hour late, because a lorry full of apples had jammed "
    "the ramp and nobody on the quay could find the driver or his keys."
)
KILN = (
    "A potter must let the kiln cool slowly, since a glaze that meets cold air too soon will "
    "craze, and a whole month of bowls can be spoiled in a single careless minute."
)
BEES = "Bees dance to show where flowers grow. Their hive stays warm through winter. " * 2
TAX = "Returns are due in April. Late filers pay interest, though hardship may excuse them. " * 2
JA_FERRY = "夜の連絡船は、りんごを積んだトラックが桟橋をふさぎ、運転手も鍵も見つからなかったため、予定より一時間遅れて港を出発することになった。"
JA_KILN = "陶芸家は窯をゆっくり冷まさなければならない。釉薬が急に冷たい空気に触れると、ひびが入ってしまうからだ。"
JA_BEES = "ミツバチは踊りで花の場所を仲間に伝える。巣の中は冬でも暖かく保たれている。"

PAIRS = {
    "reordered": (
        "Because the river had flooded the road, the school stayed shut until Friday.",
        "The school stayed shut until Friday, because the river had flooded the road.",
        "RED",
    ),
    "reordered, with a phrase changed": (
        "Honey bees rely on sunlight and landmarks to find distant flowers.",
        "To find distant flowers, honey bees make use of landmarks and sunlight.",
        "RED",
    ),
    "reordered ja": (
        "川が増水して道路が通れないため、学校は金曜日まで休みです。",
        "学校は金曜日まで休みです、川が増水して道路が通れないため。",
        "RED",
    ),
    "copied paragraph": (f"{BEES}\n{FERRY}\n{KILN}", f"{TAX}{FERRY} {TAX}", "RED"),
    "copied paragraph ja": (JA_BEES + JA_FERRY + JA_BEES, JA_KILN + JA_FERRY + JA_KILN, "RED"),
    "copy under another name": (
        f"Name: Ann\nClass: 4\n{FERRY} {KILN} {BEES}",
        f"Name: Bo\nClass: 5\n{FERRY} {KILN} {BEES}",
        "RED",
    ),
    "edited": (
        f"{FERRY} {KILN}",
        f"{FERRY} {KILN}".replace("apples", "pears").replace("slowly", "gently"),
        "RED",
    ),
    "same answers": (f"Name: Ann\nStory: {FERRY}", f"Name: Bo\nStory: {FERRY}", "RED"),
    "identical russian": ("Поезд опоздал на час.", "Поезд опоздал на час.", "RED"),
    "form": (
        "Please complete this incident form.\nName: Ann Okafor\nDepartment: Finance\nWhat happened?\nThe printer caught fire.",
        "Please complete this incident form.\nName: Bo Lindqvist\nDepartment: Sales\nWhat happened?\nA visitor slipped on ice.",
        "YELLOW",
    ),
    "form ja": (
        "氏名：田中太郎\n所属：営業部\n希望：在宅勤務を増やしたい",
        "氏名：佐藤花子\n所属：開発部\n希望：研修に参加したい",
        "YELLOW",
    ),
    "letter": (
        "Dear Ann, your order 1182 will be delivered to Leeds on Monday. Thank you for shopping with us.",
        "Dear Bo, your order 9051 will be delivered to Cork on Friday. Thank you for shopping with us.",
        "YELLOW",
    ),
    "sentences ja": (
        "私の名前は田中です。出身は東京です。趣味は読書です。",
        "私の名前は佐藤です。出身は大阪です。趣味は料理です。",
        "YELLOW",
    ),
    "greetings ja": (
        "お世話になっております。来週の会議は火曜日に変更になりました。よろしくお願いいたします。",
        "お世話になっております。請求書を本日郵送しました。よろしくお願いいたします。",
        "YELLOW",
    ),
    "different keys": ("Your key is 1234.", "Your key is 9876.", "YELLOW"),
    "unrelated": (FERRY, KILN, None),
    "unrelated sentences": ("The kettle is on the stove.", "A loan was approved today.", None),
    "unrelated ja": (JA_FERRY, JA_KILN, None),
    "blank": ("", " ", None),
}


@pytest.mark.parametrize("lexical_only", [True, False])
@pytest.mark.parametrize("name", PAIRS)
def test_the_signal_of_a_pair(name, lexical_only):
    a, b, signal = PAIRS[name]
    pairs = batch_evaluate({"a": a, "b": b}, lexical_only=lexical_only)
    assert [each.signal for each in pairs] == [signal] * bool(signal)


def test_only_the_model_finds_a_paraphrase():
    documents = {
        "a": "The shoes cost less than forty pounds.",
        "b": "Those shoes are under forty pounds.",
    }
    assert [each.signal for each in batch_evaluate(documents)] == ["RED"]
    assert "RED" not in [each.signal for each in batch_evaluate(documents, lexical_only=True)]


def test_a_pair_joined_through_another_stays_green_and_is_a_chain():
    found = screen({"a": FERRY, "b": f"{FERRY} {KILN}", "c": KILN, "d": TAX}, lexical_only=True)
    assert {(each.a, each.b, each.mask[2:]) for each in found.pairs} == {
        ("a", "b", "11"),
        ("b", "c", "11"),
    }
    assert [each.path for each in found.chains] == [["a", "b", "c"]]
    assert found.pairs[0].spans_a == found.pairs[0].spans_b == [(0, len(FERRY) - 1)]


def test_a_crowd_of_copies_is_linked_without_a_quadratic_list():
    pairs = batch_evaluate({f"{n:03}": FERRY for n in range(300)}, lexical_only=True)
    assert {each.b for each in pairs} == {f"{n:03}" for n in range(1, 300)}
    assert len(pairs) == 299


def test_several_processes_give_the_same_pairs():
    documents = {str(n): f"{FERRY} Seat {n}." for n in range(70)}
    assert batch_evaluate(documents, lexical_only=True, jobs=2) == batch_evaluate(
        documents, lexical_only=True
    )
