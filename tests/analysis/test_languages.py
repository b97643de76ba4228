"""Many languages in one index, with no set-up."""

import pytest
import Stemmer
from disks import ids

from tfidf_cli import Index
from tfidf_cli.analysis.analyzer import Analyzer

# Each text, and queries that find it and nothing else.
TEXTS = {
    "我的猫在数据库旁边": ["猫", "数据库", '"猫在"'],
    "サーバーを再起動する": ["再起動", "ｻｰﾊﾞｰ"],
    "비밀번호를 변경하세요": ["비밀번호", "변경"],
    "การเชื่อมต่อล้มเหลว": ["เชื่อมต่อ"],
    "Установка новых пакетов, ещё раз": ["пакеты", "УСТАНОВКИ", "еще"],
    "Οι ρυθμίσεις του δικτύου": ["ΡΥΘΜΙΣΕΙΣ", "δίκτυο"],
    "تَثْبِيت الكتاب ٤٢": ["تثبيت", "كتاب", "42"],
    "नई किताबें पढ़िए": ["किताब"],
    "שָׁלוֹם עולם": ["שלום"],
    "Cài đặt phần mềm": ["dat", "phan"],
    "İSTANBUL Straße Łódź": ["istanbul", "STRASSE", "lodz"],
}


def test_every_script_is_found_in_a_mixed_index(tmp_path):
    index = Index.create(tmp_path / "index")
    index.add_records({"id": text, "text": text} for text in TEXTS)
    for text, queries in TEXTS.items():
        assert {query: ids(index, query) for query in queries} == {query: [text] for query in queries}


@pytest.mark.parametrize(
    ("language", "text", "query"),
    [("german", "die Häuser", "haus"), ("turkish", "kitapları", "kitap"), ("french", "elle est dépassée", "dépasser")],
)
def test_a_language_brings_its_stemmer(tmp_path, language, text, query):
    index = Index.create(tmp_path / "index", language=language)
    index.add_records([{"id": "a", "text": text}])
    assert ids(index, query, plain=True) == ["a"]


def test_a_german_word_counts_once_and_is_shown_as_typed(tmp_path):
    index = Index.create(tmp_path / "index", language="german")
    index.add_records([{"id": "a", "text": "Häuser"}])
    assert [(term.term, term.tf) for term in index.search("Häuser", "bm25")[0].terms] == [("häuser", 1)]


def test_every_snowball_language_analyzes_every_script():
    for language in Stemmer.algorithms():
        analyzer = Analyzer(language)
        assert all(analyzer.terms(text) for text in TEXTS), language


@pytest.mark.parametrize("scheme", ["blend", "bm25", "lnc.ltc"])
def test_typed_accents_count_once_and_the_word_is_found_without_them(tmp_path, scheme):
    index = Index.create(tmp_path / "index", language="spanish")
    index.add_records({"id": text, "text": text} for text in ("ano ano", "el año", "otro"))
    assert [hit.id for hit in index.search("año", scheme)] == ["el año", "ano ano"]
    assert {hit.id for hit in index.search("ano", scheme)} == {"el año", "ano ano"}
    assert sum(term.query_tf for term in index.search("año", scheme)[0].terms) == 1


def test_a_question_loses_the_stop_words_of_its_own_language(project):
    files = {"a.txt": "Ich weiß, wie ich es meine, und wie ich es sage.", "b.txt": "Eine Firewall filtert Pakete."}
    assert [hit.id for hit in project.index(files).search("wie richte ich eine Firewall ein")] == ["b.txt"]
