import type { VNode } from "preact";
import type { TestView } from "../../extension/core/verify/catches/tests";
import { formatPlace, plural, visible } from "../shared/format";
import type { Look } from "../shared/looks";
import { Icon } from "../shared/ui/icon";
import { Badge, Fold, Link, Section } from "../shared/ui/parts";
import { showFinding } from "./checks";
import { call, type TaskView } from "./host";
import {
  isAssertionLit,
  isUnstated,
  keyOf,
  labelOf,
  type LinkedAssertion,
  type Linking,
} from "./links";

const FAILS_ORACLE: Look = { icon: "error", tone: "bad", text: "Fails the oracle" };
const UNSTATED: Look = { icon: "eye-closed", tone: "warn", text: "Unstated" };

const openAt = (place: { file: string; line?: number }) => () =>
  call("openFile", { file: place.file, line: place.line, rule: "" });

function Standing({ test, hasGap }: { test: TestView; hasGap: boolean }): VNode | null {
  if (test.caught.length) return <span class="muted figure">Caught {test.caught.length}</span>;
  if (test.isIdle) {
    const text = test.failsNothingDone ? "Caught only doing nothing" : "Caught nothing";
    return <Badge look={{ icon: "circle-slash", tone: "warn", text }} />;
  }
  return hasGap ? null : <span class="muted">Not known</span>;
}

function Assertions({ all, linking }: { all: LinkedAssertion[]; linking: Linking }): VNode | null {
  if (!all.length) return null;
  return (
    <ul class="assertions" aria-label="Assertions">
      {all.map((assertion) => {
        const { text, askedBy, beyond } = assertion;
        const isChosen = linking.choice.assertion === keyOf(assertion);
        return (
          <li class={isAssertionLit(linking, assertion) ? "lit" : undefined}>
            <button
              title="Show the words that ask for it"
              aria-pressed={isChosen}
              onClick={() => linking.choose(isChosen ? {} : { assertion: keyOf(assertion) })}
            >
              <code>{visible(text)}</code>
              {askedBy.map((id) => (
                <span class="tag">{labelOf(linking, id)}</span>
              ))}
              {isUnstated(assertion) && <span class="tag gap">unstated</span>}
            </button>
            {beyond && <p class="muted">Not asked for: {visible(beyond)}</p>}
          </li>
        );
      })}
    </ul>
  );
}

function Catches({ test }: { test: TestView }): VNode | null {
  const { caught, unreported, failsNothingDone } = test;
  if (!caught.length && !unreported && !failsNothingDone) return null;
  return (
    <div class="block">
      {(caught.length > 0 || failsNothingDone) && <h3>Wrong work that it caught</h3>}
      <ul class="caught" aria-label="Wrong work that it caught">
        {caught.map(({ work, detail, isAlone }) => (
          <li title={detail && visible(detail)}>
            {visible(work)} {isAlone && <span class="tag">only this test</span>}
          </li>
        ))}
        {failsNothingDone && <li>doing nothing</li>}
      </ul>
      {unreported > 0 && (
        <p class="muted">
          It gave no result on {plural(unreported, "wrong answer")} that the tests refused.
        </p>
      )}
    </div>
  );
}

function Test({
  test,
  view,
  linking,
}: {
  test: TestView;
  view: TaskView;
  linking: Linking;
}): VNode {
  const { name, step, sources, assertions, findings, failsOracle } = test;
  const asked = new Set(assertions.flatMap(({ askedBy }) => askedBy));
  const title = (
    <div class="row grow">
      <code class="test-name">{visible(step ? `${step}: ${name}` : name)}</code>
      {linking.requirements
        .filter(({ id }) => asked.has(id))
        .map(({ id }) => (
          <span class="tag">{labelOf(linking, id)}</span>
        ))}
      <span class="row actions">
        {findings.length > 0 && <Icon name="warning" tone="warn" label="A finding points here" />}
        {failsOracle && <Badge look={FAILS_ORACLE} />}
        {assertions.some(isUnstated) && <Badge look={UNSTATED} />}
        <Standing test={test} hasGap={!!view.tests.gap} />
      </span>
    </div>
  );
  const isOpen =
    view.tests.tests.length === 1 || assertions.some((one) => isAssertionLit(linking, one));
  return (
    <div class="check" role="group" aria-label={`Test ${name}`}>
      <Fold title={title} open={isOpen}>
        {view.faults
          .filter(({ ids }) => ids.some((id) => findings.includes(id)))
          .map(({ title: fault, ids }) => (
            <p class="line">
              <Icon name="warning" tone="warn" />
              <Link onClick={() => showFinding(ids.find((id) => findings.includes(id)))}>
                {fault}
              </Link>
            </p>
          ))}
        <Assertions all={assertions} linking={linking} />
        <Catches test={test} />
        {sources.map((source) => (
          <div class="block">
            <p>
              <Link onClick={openAt(source)}>{visible(formatPlace(source))}</Link>
            </p>
            <pre class="output">{visible(source.text)}</pre>
          </div>
        ))}
      </Fold>
    </div>
  );
}

export function Tests({ view, linking }: { view: TaskView; linking: Linking }): VNode {
  const { tests, gap, otherAssertions } = view.tests;
  const idle = tests.filter(({ isIdle }) => isIdle).length;
  const aside = idle ? `${idle} of ${tests.length} caught no wrong answer` : undefined;
  return (
    <Section title="Tests" aside={aside}>
      <div class="stack scrolled">
        {!tests.length && <p class="muted">It has no tests that can be read.</p>}
        {tests.length > 0 && gap && <p class="muted">{gap}</p>}
        <div>
          {tests.map((test) => (
            <Test test={test} view={view} linking={linking} />
          ))}
        </div>
        {otherAssertions.length > 0 && <h3>Assertions outside the tests, as in a helper</h3>}
        <Assertions all={otherAssertions} linking={linking} />
      </div>
    </Section>
  );
}
