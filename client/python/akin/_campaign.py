"""The question loop."""

import contextlib
import datetime
import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import grpc
import numpy as np
from google.protobuf.empty_pb2 import Empty

from ._connection import Connection, Error
from ._result import Result, fetched
from .v1 import campaign_pb2 as pb
from .v1 import constraint_pb2, dataset_pb2, result_pb2, token_pb2

# True stands for "same", and False for "different".
Verdict = bool | np.bool_ | Literal["same", "different", "skip"]

_VERDICTS = {
    "same": constraint_pb2.VERDICT_SAME,
    "different": constraint_pb2.VERDICT_DIFFERENT,
    "skip": constraint_pb2.VERDICT_SKIP,
}
# As many labelled rows as fit in a request, at the longest that a label may be.
_IMPORT_SIZE = 50_000


@dataclass(frozen=True)
class Row:
    """A row as annotators see it. `row["title"]` is a cell's text, or None if it is missing."""

    # Its position in the input, from 0.
    index: int
    # Its cell in the id column, if there is one.
    id: str
    cells: dict[str, str | None]

    def __getitem__(self, column: str) -> str | None:
        return self.cells[column]


@dataclass(frozen=True)
class Question:
    """Whether two rows belong together."""

    left: Row
    right: Row


class Campaign:
    """Asks whether rows belong together, and clusters by the answers. The server keeps it until it is deleted.

    Where a method takes an `annotator`, the default is the token's own, or else the login name.
    """

    def __init__(self, connection: Connection, name: str, annotator: str) -> None:
        self._connection = connection
        self._annotator = annotator
        self.name = name

    def __repr__(self) -> str:
        return f"<akin.Campaign {self.name}>"

    def info(self) -> pb.Campaign:
        """The campaign as it is now, with its `progress`."""
        return self._connection.call(pb.GetCampaignRequest(name=self.name), pb.Campaign)

    def ask(
        self,
        answer: Callable[[Row, Row], Verdict | Literal["undo", "stop"]],
        questions: int | None = None,
        *,
        annotator: str | None = None,
    ) -> int:
        """Calls `answer(left, right)` for each question, and returns how many answers the campaign has gained.

        It ends after `questions` answers, on "stop", or when the campaign does. Each answer is on disk before the next
        question, so an exception loses none.
        """
        answered = 0
        batch = None
        try:
            while questions is None or answered < questions:
                batch = batch or self._next(1, annotator)
                if not batch.questions:
                    if batch.state != pb.Campaign.STATE_ACTIVE:
                        break
                    time.sleep(0.25)  # Every useful question is with somebody else.
                    batch = None
                    continue
                question = _question(batch.questions[0])
                reply = answer(question.left, question.right)
                if isinstance(reply, str) and reply == "stop":
                    break
                if isinstance(reply, str) and reply == "undo":
                    answered -= self.undo(annotator=annotator)
                    batch = None
                    continue
                batch = self._submit([(question, reply)], annotator, next_count=int(answered + 1 != questions))
                answered += 1
        finally:
            with contextlib.suppress(Error):  # The lease runs out by itself.
                self._release(self._connection.within(2), annotator)
        return answered

    def next_questions(self, count: int = 1, *, annotator: str | None = None) -> list[Question]:
        """Leases up to `count` independent questions. Until they are answered, asking again gives the same ones."""
        return [_question(each) for each in self._next(count, annotator).questions]

    def submit(self, answers: Iterable[tuple[Question, Verdict]], *, annotator: str | None = None) -> None:
        """Records up to 1,000 answers: all, or none."""
        self._submit(answers, annotator, next_count=0)

    def release(self, *, annotator: str | None = None) -> None:
        """Lets others have the annotator's questions at once."""
        self._release(self._connection, annotator)

    def undo(self, *, annotator: str | None = None) -> bool:
        """Retracts the annotator's last answer, whose question comes next. False if there is none."""
        request = pb.UndoAnswerRequest(campaign=self.name, annotator=annotator or self._annotator)
        try:
            self._connection.call(request, constraint_pb2.Constraint)
        except Error as error:
            if error.code != grpc.StatusCode.FAILED_PRECONDITION:
                raise
            return False
        return True

    def add_labels(self, labels: Mapping[int, object]) -> None:
        """Adds rows whose class is known, by their positions. A label also names its cluster."""
        rows = [constraint_pb2.LabelledRow(row=row, label=str(label)) for row, label in labels.items()]
        self._import("labelled_rows", rows)

    def add_pairs(self, pairs: Iterable[tuple[int, int, Verdict]]) -> None:
        """Adds verdicts that are known already, each as (row, row, verdict)."""
        self._import("pairs", [_answer(*pair) for pair in pairs])

    def history(self) -> list[constraint_pb2.Constraint]:
        """The log of all verdicts, oldest first."""
        request = constraint_pb2.ListConstraintsRequest(parent=self.name)
        pages = self._connection.pages(request, constraint_pb2.ListConstraintsResponse)
        return [entry for page in pages for entry in page.constraints]

    def result(self) -> Result:
        """The clustering under all answers so far. The server can predict by it until eight newer ones are made."""
        request = pb.GetClusteringRequest(campaign=self.name)
        return fetched(self._connection, self._connection.unhurried().call(request, result_pb2.Result))

    def snapshot(self) -> Result:
        """The same, as a result that stays until it is deleted."""
        request = pb.SnapshotCampaignRequest(campaign=self.name)
        return fetched(self._connection, self._connection.unhurried().call(request, result_pb2.Result))

    def invite(self, annotator: str, *, expires: datetime.timedelta | None = None) -> token_pb2.Token:
        """Makes a token whose `secret` lets somebody answer this campaign, as themselves, and do nothing else."""
        token = token_pb2.Token(role=token_pb2.Token.ROLE_ANNOTATOR, annotator=annotator, campaigns=[self.name])
        if expires is not None:
            token.expire_time.FromSeconds(int(time.time() + expires.total_seconds()))
        return self._connection.call(token_pb2.CreateTokenRequest(token=token), token_pb2.Token)

    def _next(self, count: int, annotator: str | None) -> pb.QuestionBatch:
        request = pb.NextQuestionsRequest(campaign=self.name, annotator=annotator or self._annotator, count=count)
        return self._connection.unhurried().call(request, pb.QuestionBatch)

    def _submit(
        self, answers: Iterable[tuple[Question, object]], annotator: str | None, next_count: int
    ) -> pb.QuestionBatch:
        request = pb.SubmitAnswersRequest(
            campaign=self.name,
            annotator=annotator or self._annotator,
            answers=[_answer(question.left.index, question.right.index, verdict) for question, verdict in answers],
            next_count=next_count,
        )
        return self._connection.call(request, pb.SubmitAnswersResponse).next

    def _release(self, connection: Connection, annotator: str | None) -> None:
        connection.call(pb.ReleaseQuestionsRequest(campaign=self.name, annotator=annotator or self._annotator), Empty)

    def _import(self, field: str, entries: Iterable[Any]) -> None:
        remaining = iter(entries)
        while part := list(itertools.islice(remaining, _IMPORT_SIZE)):
            request = constraint_pb2.ImportConstraintsRequest(campaign=self.name)
            getattr(request, field).extend(part)
            self._connection.unhurried().call(request, constraint_pb2.ImportConstraintsResponse)


def _answer(left: int, right: int, verdict: object) -> constraint_pb2.Answer:
    if isinstance(verdict, (bool, np.bool_)):
        verdict = "same" if verdict else "different"
    if not isinstance(verdict, str) or verdict not in _VERDICTS:
        raise ValueError(f'A verdict is True, False, "same", "different" or "skip", not {verdict!r}.')
    return constraint_pb2.Answer(left=left, right=right, verdict=_VERDICTS[verdict])


def _row(row: dataset_pb2.Row) -> Row:
    return Row(row.index, row.id, {cell.column: None if cell.missing else cell.text for cell in row.cells})


def _question(question: pb.Question) -> Question:
    return Question(_row(question.left), _row(question.right))
