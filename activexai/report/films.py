"""A video's answer as something to watch: the why lit, or the why-not beside the original."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from activexai.oracles.targets import quoted
from activexai.report import stills
from activexai.results import Result, WhyNot
from activexai.vocab.footage import Picture, Reel, as_mp4, reading_once
from activexai.vocab.scenes import ClipScene

_ARRAY_RATE, _LONGEST_SECONDS = 4, 60
_WIDTH, _PANEL_HEIGHT, _RATE, _MARGIN, _LINE, _TITLE_LINES = 960, 420, 15, 16, 24, 4


@dataclass(frozen=True)
class Film:
    result: Result
    scene: ClipScene

    @classmethod
    def of(cls, result: Result) -> "Film | None":
        scene = result.scene
        return cls(result, scene) if isinstance(scene, ClipScene) and len(scene.frames) > 1 else None

    @property
    def seconds(self) -> float:
        """How long it plays. A long video is sped up."""
        return min(_LONGEST_SECONDS, self.scene.seconds or len(self.scene.frames) / _ARRAY_RATE)

    @property
    def captions(self) -> list[str]:
        if not self._comparing:
            return [""]
        assert isinstance(self.result, WhyNot)
        return [f"As it is: {quoted(self.result.original_label)}", f"Changed: {quoted(self.result.label)}"]

    def timeline(self) -> list[tuple[str, float]]:
        """For each period, its caption and the share of the picture that is in the answer."""
        scene, periods = self.scene, []
        for period in range(scene.tiles[0]):
            places = np.flatnonzero(scene.periods == period).tolist()
            shares = [np.isin(scene.owners(place), self.result.variables).mean() for place in places]
            caption = scene.spans[period] if scene.spans else scene.captions[places[0]] if places else ""
            periods.append((caption, float(np.mean(shares or [0]))))
        return periods

    def panels(self) -> list[list[Picture]]:
        """For each moment, the pictures side by side."""
        scene, moments = self.scene, []
        reel = (scene.footage and scene.footage.reel()) or Reel(
            list(scene.originals), scene.periods, scene.segments
        )
        height, width = scene.frames.shape[1:3]
        shares = (np.arange(len(reel.frames)) + 0.5) / len(reel.frames)
        periods = (shares * scene.tiles[0]).astype(np.intp) if reel.periods is None else reel.periods
        for number, (whole, period) in enumerate(zip(reel.frames, periods.tolist(), strict=True)):
            frame, place = whole[:height, :width], scene.nearest(shares[number], period)
            owners = scene.owners(place, period) if reel.segments is None else reel.segments[number]
            marked = np.isin(owners, self.result.variables)
            if self._comparing:
                assert scene.blank is not None
                moments.append(
                    [
                        stills.enlarged(frame),
                        stills.hidden(frame, scene.blank[place % len(scene.blank)], marked),
                    ]
                )
            else:
                lighting = self.result.variables and not isinstance(self.result, WhyNot)
                moments.append([stills.lit(frame, marked) if lighting else stills.enlarged(frame)])
        return moments

    def bare(self) -> tuple[bytes, Picture]:
        """For a page, which has its own captions and timeline: the video, and a frame to show until it plays."""
        gap = ((0, 0), (2, 2), (0, 0))
        frames = [
            np.hstack([np.pad(one, gap, constant_values=255) for one in moment]) for moment in self.panels()
        ]
        shares = [share for _, share in self.timeline()]
        return as_mp4(frames, len(frames) / self.seconds), frames[
            int((np.argmax(shares) + 0.5) / len(shares) * len(frames))
        ]

    def titled(self) -> Iterator[Picture]:
        from matplotlib import font_manager

        font, moments = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), 17), self.panels()
        top, slot = _MARGIN + _LINE * (_TITLE_LINES + 1), (_WIDTH - _MARGIN) // len(self.captions)
        bar = top + _PANEL_HEIGHT + _MARGIN
        card = Image.new("RGB", (_WIDTH, bar + 2 * _LINE + _MARGIN), "white")
        pen, periods = ImageDraw.Draw(card), self.timeline()
        evidence = textwrap.shorten(str(self.result.evidence), 105, placeholder=" …")
        pen.text(
            (_MARGIN, _MARGIN),
            "\n".join([*textwrap.wrap(self.result.sentence, 95, max_lines=_TITLE_LINES - 1), evidence]),
            "black",
            font,
            spacing=7,
        )
        for place, caption in enumerate(self.captions):
            pen.text((_MARGIN + place * slot, top - _LINE), caption, "black", font)
        step = (_WIDTH - 2 * _MARGIN) / len(periods)
        for place, (caption, share) in enumerate(periods):
            left = _MARGIN + place * step
            pen.rectangle(
                (left, bar, left + max(0, step - 2), bar + _LINE - 4), "#F0E442" if share else "#DDDDDD"
            )
            if font.getlength(caption) < step:
                pen.text((left, bar + _LINE), caption, "black", font)
        count = max(len(moments), round(self.seconds * _RATE))
        for tick in range(count):
            frame = card.copy()
            for place, picture in enumerate(moments[tick * len(moments) // count]):
                scale = min((slot - _MARGIN) / picture.shape[1], _PANEL_HEIGHT / picture.shape[0])
                size = max(1, round(scale * picture.shape[1])), max(1, round(scale * picture.shape[0]))
                frame.paste(
                    Image.fromarray(picture).resize(size, Image.Resampling.BILINEAR),
                    (_MARGIN + place * slot, top),
                )
            x = _MARGIN + (tick + 0.5) / count * (_WIDTH - 2 * _MARGIN)
            ImageDraw.Draw(frame).line((x, bar - 4, x, bar + _LINE), "#0072B2", 3)
            yield np.asarray(frame)

    @property
    def _comparing(self) -> bool:
        return (
            isinstance(self.result, WhyNot) and bool(self.result.variables) and self.scene.blank is not None
        )


@reading_once()
def film_of(results: list[Result]) -> bytes:
    """The results one after another."""
    if not (films := list(filter(None, map(Film.of, results)))):
        raise ValueError("an .mp4 is for an answer about a video of several frames")
    return as_mp4((frame for film in films for frame in film.titled()), _RATE)
