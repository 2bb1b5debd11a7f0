import { conversations } from 'vitest-llm-data'
import { anyModel, modelFor, named } from './chat/models.ts'
import {
  CALLS,
  CHATS,
  hasSystem,
  hide,
  MULTI,
  sample,
  SINGLE,
  SYSTEM,
  withContent,
  withResult,
  write,
} from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

/** Jinja for the head of a real template, which hands it other messages: those that pass `test`, each as `kept`. */
const rewrite = (test, kept = 'm') =>
  `{%- set z = namespace(all=[]) %}{%- for m in messages %}{%- if ${test} %}{%- set z.all = z.all + [${kept}] %}` +
  '{%- endif %}{%- endfor %}{%- set messages = z.all %}'
const rewriteText = (text) => rewrite('true', `{'role': m.role, 'content': ${text}}`)

const SHORT = SINGLE.filter(({ messages }) => messages.every(({ content }) => content.length <= 300))
const LONG = SINGLE.filter(({ messages }) => messages.some(({ content }) => content.length > 400))
const closes = ({ unclosed }) => !unclosed

/** One row among single exchanges shows the fault of the template. */
function onRow(code, label, { head = '', suits = anyModel, sound = SINGLE, bad }) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const { tokenizer, source, stops } = await modelFor(seed, suits)
    const { file, at } = hide(random, sample(random, sound), bad(pick))
    const options = { on: conversations(file), template: head + source, stopTokens: stops }
    return { at, check: () => expect(tokenizer).toHaveSoundChatTemplate(options) }
  })
}

/** Every row shows the fault, and at even seeds the built-in probes have to. */
function onAll(code, label, suits, change) {
  plant(code, label, async ({ seed, random, expect }) => {
    const model = await modelFor(seed >> 1, suits)
    const file = seed % 2 ? write(sample(random, SINGLE, 10)) : undefined
    const options = { on: file && conversations(file), stopTokens: model.stops, ...change(model) }
    return {
      at: file ? { file, line: 1 } : undefined,
      check: () => expect(model.tokenizer).toHaveSoundChatTemplate(options),
    }
  })
}

const call = (options?) => (pick) => withResult(pick(CALLS), options)
const withSystem = (pick) => ({ messages: [SYSTEM, ...pick(SINGLE).messages] })

onRow('template-error', 'a late system message that a real template refuses', {
  suits: named(/Nemo|qwen3_5/),
  bad: (pick) => ({ messages: pick(MULTI).messages.toSpliced(2, 0, SYSTEM) }),
})
onRow('template-error', 'parts, where a real template adds strings', {
  suits: named(/qwen2_5|phi3|granite|Nemo/),
  bad: (pick) => withContent(pick(SINGLE), 0, (text) => [{ type: 'text', text }]),
})
onRow('template-error', 'string arguments, where a real template wants an object', {
  suits: named(/glm4|qwen3_5/),
  bad: call({ asString: true }),
})
onRow('content-dropped', 'only the last exchange is rendered', {
  head: '{%- set messages = messages[-2:] %}',
  bad: (pick) => pick(MULTI),
})
onRow('content-dropped', 'a long text loses its end', {
  head: rewriteText('m.content[:300]'),
  sound: SHORT,
  bad: (pick) => pick(LONG),
})
onRow('content-dropped', 'a long text loses its start', {
  head: rewriteText('m.content[-350:]'),
  sound: SHORT,
  bad: (pick) => pick(LONG),
})
onRow('content-dropped', "a real template has no place for a tool's result", { suits: named(/phi3/), bad: call() })
onRow('system-message-dropped', 'system messages are filtered out', {
  head: rewrite("m.role != 'system'"),
  bad: withSystem,
})
onRow('system-message-dropped', 'a real template loses it in training', { suits: named(/Nemo/), bad: withSystem })
onRow('tool-calls-dropped', 'only role and content are passed on', {
  suits: named(/qwen|glm4|Seed/),
  head: rewriteText('m.content'),
  bad: call(),
})
onRow('tool-calls-dropped', 'a real template without calls', { suits: named(/phi3|granite|SmolLM3/), bad: call() })
onRow('reasoning-dropped', 'a real template strips earlier reasoning', {
  suits: named(/qwen3|glm4|DeepSeek/),
  bad: (pick) =>
    withContent(pick(MULTI), 1, (text) => `<think>\n${pick(SINGLE).messages[1].content}\n</think>\n\n${text}`),
})
onRow('template-not-prefix-preserving', 'a real template treats the last answer apart', {
  suits: named(/qwen3/),
  bad: (pick) => pick(MULTI),
})
onRow('template-not-prefix-preserving', 'the last question gets a hint', {
  suits: named(/qwen2_5|phi3|granite|Nemo|Bielik|Seed|DeepSeek/),
  head: rewriteText("('Be brief. ' if loop.revindex == 2 else '') + m.content"),
  bad: (pick) => pick(MULTI),
})
onRow('stray-null', "another tool's key as a null, as an export from Parquet leaves it", {
  suits: named(/qwen2_5\b|qwen3\b|glm4/),
  bad: (pick) => {
    const row = structuredClone(withResult(pick(CALLS)))
    row.tools[0].function.parameters.properties.island = null
    return row
  },
})
onRow('tool-arguments-double-encoded', 'a real template prints a string as JSON', {
  suits: named(/qwen2_5|Nemo|gptoss/),
  bad: call({ asString: true }),
})

onAll(
  'generation-prompt-in-training-text',
  'the prompt is always written',
  ({ opens }) => opens,
  ({ source }) => ({
    template: `{%- set add_generation_prompt = true %}${source}`,
  }),
)
onAll('wrong-stop-token', 'generation stops at another token', closes, ({ padId }) => ({ stopTokens: [padId] }))
onAll('generation-prompt-mismatch', 'the prompt has words that training lacks', undefined, ({ source }) => ({
  template: `${source}{% if add_generation_prompt %}Answer:{% endif %}`,
}))

const sound = (label, make, { suits = anyModel, head = '' } = {}) =>
  quiet(label, async (trial) => {
    const { tokenizer, source, stops, losesSystem } = await modelFor(trial.seed, suits)
    const rows = make(trial)?.filter((row) => !(losesSystem && hasSystem(row)))
    const on = rows && conversations(write(rows))
    await trial.expect(tokenizer).toHaveSoundChatTemplate({ on, template: head + source, stopTokens: stops })
  })

sound('real templates on real chats', ({ random }) => sample(random, CHATS))
sound('real templates on the built-in probes', () => undefined, { suits: named(/qwen|phi3|glm4|gptoss|Seed/) })
sound('real templates on tool calls', ({ random }) => sample(random, CALLS, 10).map((row) => withResult(row)), {
  suits: ({ tools }) => tools,
})
sound(
  'trimmed whitespace',
  ({ random }) => sample(random, CHATS).map((row) => withContent(row, -1, (text) => `\n ${text} \n`)),
  {
    head: rewriteText('m.content | trim'),
  },
)
const reasoned = (row) => withContent(row, -1, (text) => `<think>\nLet me see.\n</think>\n\n${text}`)
// DeepSeek's template really does drop it, in Python too.
onRow('content-dropped', "a real template strips the last answer's reasoning", {
  suits: named(/DeepSeek/),
  bad: (pick) => reasoned(pick(SINGLE)),
})
sound('reasoning in the last answer', ({ random }) => sample(random, SINGLE, 10).map(reasoned), {
  suits: ({ template }) => !template.includes('DeepSeek'),
})
