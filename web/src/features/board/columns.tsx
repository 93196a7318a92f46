import {
  DndContext,
  type DragMoveEvent,
  DragOverlay,
  MouseSensor,
  TouchSensor,
  type CollisionDetection,
  pointerWithin,
  useSensor,
  useSensors,
} from "@dnd-kit/core";
import { useState } from "react";

import type { Issue } from "@/api/schema";

import { Card } from "./card";
import { Column, type DropZone } from "./column";
import { type Lane, moveIssue } from "./lanes";

const MOUSE = { activationConstraint: { distance: 5 } };
const TOUCH = { activationConstraint: { delay: 250, tolerance: 6 } };
/** Only at the very edge: by default a narrow column near it would slide away from the pointer. */
const AUTO_SCROLL = { threshold: { x: 0.04, y: 0.15 } };
/** Dragging is for pointers; the keyboard moves cards by shortcut. dnd-kit would announce raw ids, in English. */
const SILENT = {
  screenReaderInstructions: { draggable: "" },
  announcements: { onDragStart: () => "", onDragOver: () => "", onDragEnd: () => "", onDragCancel: () => "" },
};

const COLUMN_GAP = 8;

/** A gap counts as the column to its left: over no column, dnd-kit confuses its scrollers and the board jumps. */
const columnUnderPointer: CollisionDetection = (drag) => {
  const pointer = drag.pointerCoordinates;
  const beside = pointer && { ...pointer, x: pointer.x - COLUMN_GAP };
  return [...pointerWithin(drag), ...pointerWithin({ ...drag, pointerCoordinates: beside })].map(
    ({ id, data }) => ({
      id,
      data: { zone: data?.droppableContainer.data.current, y: pointer?.y },
    }),
  );
};

function targetOf({ collisions }: DragMoveEvent) {
  const hit = collisions?.[0]?.data as { zone: DropZone; y: number } | undefined;
  return hit && { lane: hit.zone.lane, gap: hit.zone.gapAt(hit.y) };
}

export function Columns({ lanes }: { lanes: Lane[] }) {
  const sensors = useSensors(useSensor(MouseSensor, MOUSE), useSensor(TouchSensor, TOUCH));
  const [dragged, setDragged] = useState<Issue>();
  const [target, setTarget] = useState<{ status: string; gap: number }>();

  function hover(event: DragMoveEvent) {
    const next = targetOf(event);
    if (next?.lane.status !== target?.status || next?.gap !== target?.gap) {
      setTarget(next && { status: next.lane.status, gap: next.gap });
    }
  }

  function release() {
    setDragged(undefined);
    setTarget(undefined);
  }

  function drop(event: DragMoveEvent) {
    const to = targetOf(event);
    const issue = lanes.flatMap((lane) => lane.issues).find(({ id }) => id === event.active.id);
    if (to && issue) {
      const above = to.lane.issues.slice(0, to.gap).filter(({ id }) => id !== issue.id);
      moveIssue(issue, to.lane, above.length);
    }
    release();
  }

  return (
    <DndContext
      sensors={sensors}
      collisionDetection={columnUnderPointer}
      autoScroll={AUTO_SCROLL}
      accessibility={SILENT}
      onDragStart={({ active }) =>
        setDragged(lanes.flatMap((lane) => lane.issues).find(({ id }) => id === active.id))
      }
      onDragMove={hover}
      onDragEnd={drop}
      onDragCancel={release}
    >
      <div className="flex min-h-0 flex-1 gap-2 overflow-x-auto px-3 pb-3">
        {lanes.map((lane) => (
          <Column
            key={JSON.stringify(lane.filter)}
            lane={lane}
            dropGap={target?.status === lane.status ? target.gap : undefined}
          />
        ))}
      </div>
      <DragOverlay dropAnimation={null} className="cursor-grabbing rounded-lg shadow-float">
        {dragged && (
          <div inert>
            <Card issue={dragged} />
          </div>
        )}
      </DragOverlay>
    </DndContext>
  );
}
