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
