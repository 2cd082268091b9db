"""Words too common to rank by. They are indexed, and a query uses them only if it has no other."""

_ENGLISH = """
a an the this that these those some any each such
i me my we us our you your he him his she her it its they them their there
am is are was were be been being do does did have has had having
can could shall should will would might must
and or but nor if then than so as because while also
of to in on at by for from with into onto about over during
what which who whom whose when where why how many much
"""

_RUSSIAN = """
и а но или да же ли бы не ни что чтобы если как так также то тоже
в во на с со к ко у о об от до из за по при для под над про
я ты он она оно мы вы они его ее её их ему ей им себя свой
это этот эта эти этого этой тот та те того который которая которое которые
был была было были быть есть будет
кто кого кому кем чем чего где когда куда почему зачем сколько
какой какая какое какие каких каким какого какую каком каков какова каково каковы
"""

STOP_WORDS = {"english": frozenset(_ENGLISH.split()), "russian": frozenset(_RUSSIAN.split())}

# A query may ask for these, but two notes that share one are not about the same thing.
_FILLERS = """
not no too very more less most few lot lots all every other again always never often still just only
really quite even ever now here up down out off before after without between
don't doesn't didn't isn't aren't wasn't weren't can't won't it's we're i'm let's
good great nice bad better well need needs keep keeps stop start get gets got make makes made
take takes took go goes went thing things please thanks
очень слишком мало много больше меньше нет все уже еще опять надо нужно хорошо плохо
"""
FILLERS = frozenset(_FILLERS.split())
