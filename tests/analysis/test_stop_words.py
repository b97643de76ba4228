"""Stop words, and telling a language by them."""

import pytest
import Stemmer

from tfidf_cli.analysis.languages import LANGUAGES, detect_language, query_stop_words, stop_words
from tfidf_cli.errors import InputError

ENGLISH = "The server reads its settings when it starts, and it keeps them until you tell it to stop."
TEXTS = {
    "german": "Der Server liest beim Start die Einstellungen, und er behält sie, bis wir ihn mit einem Befehl beenden.",
    "spanish": "El servidor lee los ajustes cuando arranca, y los guarda hasta que le pides que pare por una orden.",
    "turkish": "Bu sunucu her açılışta ayarları okur ve bir komut ile durana kadar onları daha sonra için saklar.",
}


def test_every_list_loads_and_holds_no_common_nouns():
    assert all(len(stop_words(language)) > 40 for language in LANGUAGES)
    assert not {"system", "value", "trabajo", "valor", "zeit"} & set().union(*map(stop_words, LANGUAGES))
    with pytest.raises(InputError, match="klingon"):
        stop_words("klingon")


@pytest.mark.parametrize("index_language", ["english", "german", None])
@pytest.mark.parametrize(
    ("query", "dropped"),
    [
        ("wie richte ich eine firewall ein", "wie ich eine ein"),
        ("cómo configurar el servidor de correo", "cómo el de"),
        ("как настроить сеть", "как"),
        ("why did the man die in the war", "why did the in"),
        ("man bin die war", ""),
        ("os net com dir var", ""),
        ("strip comment token", ""),
        ("de facto os net", "de"),
    ],
)
def test_a_query_loses_only_the_stop_words_of_its_own_language(query, dropped, index_language):
    assert query_stop_words(query.split(), index_language) == set(dropped.split())


def test_one_stop_word_is_enough_in_the_language_of_the_index():
    assert query_stop_words(["der", "drucker"], "german") == {"der"}
    assert query_stop_words(["der", "encoding"], "english") == set()


@pytest.mark.parametrize("language", TEXTS)
def test_a_language_must_lead_clearly(language):
    assert language in Stemmer.algorithms()
    assert detect_language([TEXTS[language]] * 4 + [ENGLISH]) == language
    assert detect_language([TEXTS[language], ENGLISH, ENGLISH]) == "english"


@pytest.mark.parametrize("text", ["", "var de = os.la(en, el); die unless $der;", "Сервер читает настройки и ждёт."])
def test_code_and_other_scripts_leave_english(text):
    assert detect_language([text]) == "english"
