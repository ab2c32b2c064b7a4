"""What the dashboard's process is told about the daemon's other processes."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Vitals:
    workers: int = 1
    stalled: int = 0  # workers that are hung or not running
    has_faults: bool = False  # some process failed the last time that it used the database
    model_epoch: int | None = None  # of the lesson log, when the trainer built the model in use
    is_trainer_stalled: bool = False  # so mail is scored by a model that learns nothing new
