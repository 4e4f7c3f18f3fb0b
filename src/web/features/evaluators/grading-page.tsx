import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useHotkeys } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { getEvaluator, getGrade, listGrades, putGrade } from "../../../api/evaluators.ts";
import { GRADES } from "../../../core/evaluators/scale.ts";
import { useApi, useApiMutation } from "../../api/hooks.ts";
import { plural } from "../../ui/format.ts";
import { JudgedChat } from "../../ui/judged-chat.tsx";
import { PlainLink } from "../../ui/link.tsx";
import { PlainText } from "../../ui/markdown.tsx";
import { Key, PageHeader } from "../../ui/page-header.tsx";
import { Section } from "../../ui/section.tsx";
import { EmptyState, Loaded } from "../../ui/states.tsx";
import { usePathParam } from "../../ui/url.ts";
import { evaluatorPath } from "./shared.ts";

function Grading({ id, onGraded, onBack }: { id: string; onGraded: () => void; onBack?: () => void }): ReactNode {
  const query = useApi(getGrade, { params: { id } });
  const save = useApiMutation(putGrade, { onSuccess: onGraded });
  const give = (grade: number): void => {
    if (query.data && !save.isPending) save.mutate({ params: { id }, body: { grade } }, { onError: onGraded });
  };
  useHotkeys([
    ...GRADES.map((grade): [string, (event: KeyboardEvent) => unknown] => [
      String(grade),
      (event) => event.repeat || give(grade),
    ]),
    ["u", () => onBack?.()],
  ]);
  return (
    <Paper withBorder p="md" miw={0}>
      <Stack>
        <Group gap="xs" role="group" aria-label="Your grade">
          {GRADES.map((grade) => (
            <Button
              key={grade}
              variant={query.data?.grade === grade ? "filled" : "default"}
              aria-keyshortcuts={String(grade)}
              onClick={() => give(grade)}
            >
              {grade}
            </Button>
          ))}
          <Text size="xs" c="dimmed" flex={1}>
            Keys 1 (worst) to 5 (best)
          </Text>
          <Button variant="subtle" size="xs" disabled={!onBack} aria-keyshortcuts="u" onClick={onBack}>
            Back
          </Button>
        </Group>
        <Loaded query={query}>{(judged) => <JudgedChat judged={judged} agent={judged.agent} />}</Loaded>
      </Stack>
    </Paper>
  );
}

export default function GradingPage(): ReactNode {
  const params = { id: usePathParam("id") };
  const evaluator = useApi(getEvaluator, { params }).data;
  const batch = useApi(listGrades, { params });
  const [done, setDone] = useState<string[]>([]);
  const [again, setAgain] = useState<string[]>([]);
  const open = batch.data?.items.map(({ id }) => id).filter((id) => !done.includes(id)) ?? [];
  const left = [...new Set([...again, ...open])];
  const [current] = left;
  const graded = (): void => {
    setDone([...done, current as string]);
    setAgain(again.slice(1));
  };
  const back = (): void => {
    setAgain([...done.slice(-1), ...again]);
    setDone(done.slice(0, -1));
  };
  const results = evaluatorPath(params.id, "trust");
  const toResults = (
    <Button component={PlainLink} to={results}>
      See the results
    </Button>
  );
  return (
    <>
      <PageHeader title="Grade a random batch" parent={{ label: "Can I trust this judge?", to: results }}>
        <Key>{plural(left.length, "answer")}</Key> left. Grade each by the rubric; the judge’s score is hidden.
      </PageHeader>
      <Loaded query={batch}>
        {() =>
          current === undefined ? (
            <EmptyState title="Nothing is left to grade" actions={toResults} />
          ) : (
            <div
              style={{
                display: "grid",
                gridTemplateColumns: "minmax(0, 2fr) minmax(0, 1fr)",
                gap: 16,
                alignItems: "start",
              }}
            >
              <Grading key={current} id={current} onGraded={graded} onBack={done.length > 0 ? back : undefined} />
              <Section title="Rubric">
                <PlainText>{evaluator?.rubric ?? ""}</PlainText>
              </Section>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
