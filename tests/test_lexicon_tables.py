"""Two programs edit one lexicon's files in any order, and each always agrees with a short reference model."""

import copy
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from lexbert import Entry, Lexicon

WORDS = ["甲", "乙", "丙"]
programs, words, table_names = st.integers(0, 1), st.sampled_from(WORDS), st.sampled_from("ST")


@dataclass
class Reference:
    tables: dict = field(default_factory=dict)  # name → word → (id, name)
    added: dict = field(default_factory=dict)  # word → (strength, concepts)
    blocked: set = field(default_factory=set)
    removed: set = field(default_factory=set)

    def concepts(self):
        return {concept for rows in self.tables.values() for concept in rows.values()}

    def listed(self, word):
        return {rows[word] for rows in self.tables.values() if word in rows and rows is self.last_with(word)}

    def last_with(self, word):
        return [rows for rows in self.tables.values() if word in rows][-1]

    def entries(self, word):
        if word in self.blocked:
            return {("block", "", "")}
        strength, aliases = self.added.get(word, ("curated", set()))
        ids = {name: concept_id for concept_id, name in self.concepts()}
        concepts = {(concept_id or ids.get(name, ""), name) for concept_id, name in aliases}
        concepts |= set() if word in self.removed else self.listed(word)
        concepts = (
            {concept for concept in concepts if concept[0]} or concepts or {("", "")}
            if word in self.added
            else concepts
        )
        return {(strength, *concept) for concept in concepts}

    def add(self, word, strength, concept_id):
        concept = next((c for c in self.concepts() if c[0] == concept_id), (concept_id, ""))
        listed = {own for own, _ in self.listed(word)}
        if word not in self.added and (not (concept_id and listed) or listed == {concept_id}):
            self.removed.discard(word)
        aliases = self.added.get(word, ("", set()))[1]
        aliases = {own for own in aliases if own[0] not in ("", concept_id)} | {concept} if concept_id else aliases
        self.added[word] = strength, {own for own in aliases if own[0]} or aliases
        self.blocked.discard(word)

    def remove(self, word):
        if word in self.blocked:
            self.blocked.discard(word)
        elif self.entries(word):
            self.added.pop(word, None)
            self.removed.add(word)

    def load(self, name, rows):
        old, new = self.tables.get(name, {}), rows or {}

        def successor(concept):
            later = {c for c in new.values() if c[0] == concept[0] or c[1] == concept[1]}
            old_ids = {c[0] for word, c in old.items() if c == concept}
            later = later or {new[word] for word in new if old.get(word) == concept and new[word][0] not in old_ids}
            return later.pop() if len(later) == 1 else ("", concept[1])

        self.tables = {own: kept for own, kept in (self.tables | {name: rows}).items() if kept is not None}
        names = dict(self.concepts())
        for word, (strength, aliases) in self.added.items():
            aliases = {successor(c) if c in old.values() else (c[0], names.get(c[0], c[1])) for c in aliases}
            self.added[word] = strength, aliases


class TwoPrograms(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.path = Path(self.folder.name, "lexicon.txt")
        Lexicon().save(self.path)
        self.lexicons = [Lexicon.load(self.path) for _ in range(2)]
        self.history = [Reference()]  # of the files
        self.views, self.unsaved = [Reference(), Reference()], [[], []]

    def teardown(self):
        self.folder.cleanup()

    def did(self, program, change):
        change(self.views[program])
        self.unsaved[program].append(change)

    @rule(program=programs, word=words, strength=st.sampled_from(["curated", "force"]), data=st.data())
    def add(self, program, word, strength, data):
        concept_id = data.draw(st.sampled_from(["", *sorted(own for own, _ in self.views[program].concepts())]))
        self.save(program) if concept_id else None  # an id that another program has just dropped would be a new concept
        concept_id = concept_id if concept_id in dict(self.views[program].concepts()) else ""
        added = self.lexicons[program].add(word, "A", strength, id=concept_id)
        self.did(program, lambda reference: reference.add(word, strength, concept_id))
        assert added.strength == strength
        assert not added.id or added[2:5] in self.views[program].entries(word)
        self.save(program) if concept_id else None

    @rule(program=programs, word=words)
    def block(self, program, word):
        self.lexicons[program].block(word, "A")
        self.did(program, lambda reference: reference.blocked.add(word))

    @rule(program=programs, word=words)
    def remove(self, program, word):
        if self.lexicons[program].remove(word):
            self.did(program, lambda reference: reference.remove(word))

    @rule(program=programs, name=table_names, data=st.data())
    def load_a_version(self, program, name, data):
        """It has two concepts, each of which may be renamed, re-coded or both."""
        versions = [[data.draw(st.sampled_from(choices)) for choices in ("12", "xy")] for _ in range(2)]
        concepts = [(f"{name}{number}.{code}", f"{name}{number}{own}") for number, (code, own) in enumerate(versions)]
        rows = {word: concepts[word == "丙"] for word in sorted(data.draw(st.sets(words, min_size=1)))}
        self.lexicons[program].load_table(
            name, [Entry(word, "A", "curated", *concept) for word, concept in rows.items()]
        )
        self.did(program, lambda reference: reference.load(name, rows))

    @rule(program=programs, name=table_names)
    def remove_a_table(self, program, name):
        if name in self.views[program].tables:
            self.lexicons[program].remove_table(name)
            self.did(program, lambda reference: reference.load(name, None))

    @rule(program=programs)
    def save(self, program):
        self.lexicons[program].save(self.path)
        self.catch_up(program)
        if self.views[program] != self.history[-1]:
            self.history.append(copy.deepcopy(self.views[program]))
        self.unsaved[program] = []

    @rule(program=programs)
    def refresh(self, program):
        self.lexicons[program].refresh(self.path)
        self.catch_up(program)

    def catch_up(self, program):
        self.views[program] = copy.deepcopy(self.history[-1])
        for change in self.unsaved[program]:
            change(self.views[program])

    @rule(program=programs)
    def restart(self, program):
        self.lexicons[program], self.unsaved[program] = Lexicon.load(self.path), []
        self.catch_up(program)

    @precondition(lambda self: len(self.history) > 1)
    @rule(program=programs)
    def undo(self, program):
        self.save(program)
        self.lexicons[program].undo(self.path)
        self.history.pop()
        self.catch_up(program)

    @invariant()
    def each_program_and_the_files_agree_with_the_reference(self):
        for word in WORDS:
            part = Lexicon.load(self.path, only=[Entry(word)])
            for lexicon, reference in zip([*self.lexicons, part], [*self.views, self.history[-1]], strict=True):
                assert {entry[2:5] for entry in lexicon.lookup(word)} == reference.entries(word)
                assert [match.entry for match in lexicon.find(word)] == lexicon.lookup(word)


TestTwoPrograms = TwoPrograms.TestCase
TestTwoPrograms.settings = settings(max_examples=40, stateful_step_count=30, phases=[Phase.generate])
