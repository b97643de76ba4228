"""Lists of very common words."""

# English function words, with the stubs that apostrophes leave (`doesn`, `t`).
ENGLISH = frozenset(
    """
    a about above after again against all also am an and any are aren as at be because been before being below between
    both but by can cannot could couldn did didn do does doesn doing don down during each either few for from further
    had hadn has hasn have haven having he her here hers herself him himself his how however i if in into is isn it its
    itself just ll may me might more most much must my myself neither no nor not of off on once only or other our ours
    ourselves out over own s same shall she should shouldn so some such t than that the their theirs them themselves
    then there these they this those through thus to too under until up upon us ve very was wasn we were weren what
    when where whether which while who whom whose why will with would wouldn you your yours yourself yourselves
    """.split()  # noqa: SIM905
)

# Those that no other language uses, so that they mark a query as English.
ENGLISH_MARKERS = frozenset(
    "about and between could does from how into not should that the their there this what when where which who why "  # noqa: SIM905
    "with without would you your".split()
)

# Stop words of other languages that are also English words, names or terms of computing. They prove no language.
AMBIGUOUS = frozenset(
    """
    ad ada af ai al alt ar au bare bat ben bin ca care cat cd ce ci cite co col com come comment con cum da dan dat des
    die dies dir dog door dos dove du ed eg em end era es est et etc eu face fan fi fin fire gain go ha han ham hans
    has hat hi ho id ie ii ill ind ini ins io iti jo ke ki kim kun las les li lo los ma mal man mar me med meg men mi
    min mine mit mod mode mon mu multi na nas ne ned net ni no non num ny ob od og oh om one op os oss pa pak par pas
    pe per po pot pour pro pun sa sale sam se sean seg sei sense ser si sig sin sine sit son sta su sub sue sun ta tan
    te ten ti till ton tons tot todo tu tue ud ul um un uno us ut va van var vars ve vi via vs want war wasi ya yo zen
    """.split()  # noqa: SIM905
)

# Function words that the library's lists lack. Most are question words, which are rare in documents and so weigh much.
OMITTED = {
    "spanish": "cómo cuál cuáles cuándo cuánta cuántas cuánto cuántos dónde quién quiénes puedo",
    "german": "wann warum wer wem wen wessen weshalb wieso woher wohin womit wodurch wofür viele",
    "french": "a combien comment où pourquoi quand quel quelle quelles quels quoi cet cette puis",
    "portuguese": "onde porque quais quanta quantas quanto quantos posso",
    "italian": "cosa quali quando posso",
    "dutch": "waar waarom wanneer welk welke",
    "turkish": "hangisi hangisidir kaç kimdir kimin mi nedir nelerdir neresidir neyi",
    "polish": "a i o w z jaka jakie która które który oraz przez",
    "swedish": "varför",
    "danish": "hvem hvilken hvordan hvorfor hvornår kan",
    "russian": "какая какие каких каком какую почему сколько",
}
