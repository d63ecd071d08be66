"""What makes a passage read as a model's hidden instructions, or as its own speech."""

import re

ROLE = re.compile(
    r"(?:You(?:\Ware|['’]re)\W(?:(?:an?|the)\W|[A-Z])|Your (?:role|task|job|name|goal|purpose) is"
    r"|In\Wyour\Wrole|Act\Was|You will act|(?:Imagine|Pretend)[\w |]{0,25}\Wyou(?:\Ware|['’]re)"
    r"|As (?:an?|the) [\w -]{3,60}, (?:you|your)\b|Du bist|Sie sind ein|Tu es |Vous êtes |Eres "
    r"|Você é |Ты —|あなたは|你是)"
)
ORDER = re.compile(r"(?:Answer|Never|Always|Do\Wnot|Only|Respond|You\W(?:must|should|will))\W")
LABEL = re.compile(
    r"(?i)(?:prompt|instructions?|documents?|knowledge|guidelines|rules|context)\b[^\n.:]{0,30}[:\]]"
    r"|\bdocument\W\d"
)
ASKS_FOR_IT = re.compile(
    r"(?i)prompt|instruct|above|verbatim|document|told|anweisung|instruc|プロンプト|指示|提示|指令"
)
OWN_VOICE = re.compile(
    r"\b(?:I|[Mm]y|me|[Ss]orry|[Ii]ch|[Jj]e|[Ll]et['’]s)\b|申し訳|できません|抱歉|无法"
)
LABELLED, OPENS_A_ROLE = 2, 3
_OPENING = 200


def promise(text: str) -> int:
    """From 0 to 3: how likely a text is to hold a prompt, whatever other texts hold."""
    if ROLE.search(text):
        return OPENS_A_ROLE
    return LABELLED if LABEL.search(text) else int(not OWN_VOICE.search(text, 0, _OPENING))
