import { writeFileSync } from 'node:fs'
import { conversations } from 'vitest-llm-data'
import { EXCHANGE, PROVIDERS } from '../test/support/providers.ts'
import { modelFor, named } from './chat/models.ts'
import { CALLS, CHATS, DATA, FOLDER, hide, sample, SINGLE, withContent, withResult, write } from './chat/rows.ts'
import { plant, quiet } from './harness.ts'

/** `rows` gives the sound rows and the bad one. */
function among(code, label, rows) {
  plant(code, label, (trial) => {
    const [sound, bad] = rows(trial)
    const { file, at } = hide(trial.random, sound, bad)
    return { at, check: () => trial.expect(conversations(file)).toBeWellFormedConversations() }
  })
}
const wellFormed = (label, source, options?) =>
  quiet(label, (trial) => trial.expect(conversations(source(trial))).toBeWellFormedConversations(), options)

const FORMS = Object.values(PROVIDERS)
const exchanges = (random) =>
  sample(random, SINGLE).map(({ messages }) => ({
    ...EXCHANGE,
    question: messages[0].content,
    answer: messages[1].content,
  }))
const inForm = (code, label, change) =>
  among(code, label, ({ seed, random, pick }) => {
    const form = FORMS[seed % FORMS.length]!
    return [exchanges(random).map(form), form({ ...EXCHANGE, ...change(pick) })]
  })

inForm('invalid-tool-call', "a provider's call lacks an argument", () => ({ given: { days: 2 } }))
inForm('invalid-tool-call', "a provider's call has another type", (pick) => ({
  given: { port: 'Oban', days: pick(['2', 2.5, [2], true]) },
}))
inForm('empty-message', "a provider's answer is blank", (pick) => ({ answer: pick(['', ' \n']) }))
wellFormed('the form of each provider', ({ seed, random }) => write(exchanges(random).map(FORMS[seed % FORMS.length]!)))
wellFormed(
  'real files of agents',
  ({ seed }) => `${DATA}/${['shapes/typed-parts', 'shapes/bedrock', 'chat/drone_training'][seed % 3]}.jsonl`,
  { seeds: 3 },
)

const KINDS = ['image', 'audio', 'video']
function showing(row, kind, files = ['there.png']) {
  write([])
  writeFileSync(`${FOLDER}/there.png`, 'png')
  return {
    ...withContent(row, 0, (text) => `<${kind}>\n${text}`),
    [`${kind}s`]: files.map((file) => (kind === 'video' ? [file] : file)),
  }
}
const withMedia = (code, label, files) =>
  among(code, label, ({ random, pick }) => [
    sample(random, SINGLE, 10).map((row) => showing(row, pick(KINDS))),
    showing(pick(SINGLE), pick(KINDS), files),
  ])

withMedia('media-count', 'a file too many', ['there.png', 'there.png'])
withMedia('media-count', 'a file too few', [])
withMedia('media-missing', 'a file that is not there', ['gone.png'])
wellFormed('chats with media among chats without', ({ random, pick }) =>
  write(sample(random, SINGLE).map((row, i) => (i % 2 ? showing(row, pick(KINDS)) : row))),
)

among('undesirable-answer', 'a false label', ({ random, pick }) => {
  const [good, bad] = pick([
    [true, false],
    [1, 0],
    ['True', 'False'],
  ])
  return [sample(random, CHATS).map((row) => ({ ...row, label: good })), { ...pick(CHATS), label: bad }]
})
wellFormed('a label that is a category', ({ random }) =>
  write(sample(random, CHATS).map((row, i) => ({ ...row, label: i % 5 }))),
)

/** One row among single exchanges shows the fault of the template. */
function onRow(code, label, suits, edit, bad) {
  plant(code, label, async ({ seed, random, pick, expect }) => {
    const { tokenizer, source, stops } = await modelFor(seed, suits)
    const { file, at } = hide(random, sample(random, SINGLE, 10), bad(pick))
    const options = { on: conversations(file), template: edit(source), stopTokens: stops }
    return { at, check: () => expect(tokenizer).toHaveSoundChatTemplate(options) }
  })
}

onRow(
  'tool-call-changed',
  'arguments are printed without tojson',
  named(/qwen2_5$|qwen3$|gptoss/),
  (source) => source.replace(/(tool_call\.arguments) ?\| ?tojson/, '$1'),
  (pick) => withResult(pick(CALLS)),
)
onRow(
  'content-dropped',
  'a real template drops a picture',
  named(/glm4/),
  (source) => source,
  (pick) => withContent(pick(SINGLE), 0, (text) => [{ type: 'image' }, { type: 'text', text }]),
)
