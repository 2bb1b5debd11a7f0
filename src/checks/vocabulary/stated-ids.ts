import type { Faults, RowFault } from '../../core/faults.js'
import type { Place } from '../../core/location.js'
import { quote } from '../../core/quote.js'
import type { Evidence } from '../../core/report.js'
import type { Describe } from '../../core/tally.js'
import { isRecord } from '../../core/values.js'
import type { Vocabulary } from '../../tokenizers/engines/engine.js'
import { namedIn, readSettings, tokenIdsIn } from '../../tokenizers/files/config.js'
import type { ModelFolder } from '../../tokenizers/files/folder.js'
import { stepsOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import type { SpecialTokens } from '../../tokenizers/special.js'
import { GENERATION_FILE } from '../../tokenizers/stop-ids.js'
import { partsOf, sourceOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
// Ids that a model's folder states in one place, and that the vocabulary may give to other tokens.

const IN_MODEL: RowFault = {
  code: 'files-disagree',
  unit: 'id',
  what: "in the model's configuration that the tokenizer does not give to that token",
  cause:
    'The files are from different versions, or an id is the default of its class. generate() and servers go by these ids.',
  fix: "Write the tokenizer's id there, or correct the token in tokenizer_config.json.",
}
const OTHER_PAD: RowFault = {
  ...IN_MODEL,
  severity: 'warning',
  what: "for padding in the model's configuration that is another special token than the tokenizer pads with",
  cause: "The model takes that token for padding until Trainer replaces it by the tokenizer's.",
}
const IN_POST_PROCESSOR: RowFault = {
  code: 'files-disagree',
  unit: 'token',
  what: 'that the post-processor writes with another id than the vocabulary has',
  cause: 'The post-processor keeps ids of its own, and was not changed with the vocabulary. Every text gets that id.',
  fix: 'Correct it under post_processor in tokenizer.json.',
}
const IN_ADDED_TOKENS: RowFault = {
  code: 'files-disagree',
  unit: 'added token',
  what: 'with another id in the configuration than the tokenizer gives',
  cause: 'An added token gets its id in the vocabulary, or else the next free one, whatever the configuration says.',
  fix: 'Make added_tokens_decoder in tokenizer_config.json, or added_tokens.json, agree with the vocabulary.',
}

export async function findMisstatedIds(
  tokenizer: LoadedTokenizer,
  vocabulary: Vocabulary,
  faults: Faults,
): Promise<void> {
  const { definition, folder, settings = {} } = sourceOf(partsOf(tokenizer))
  for (const [token, id] of writtenBy(definition!))
    if (vocabulary.tokens.get(id) !== token)
      faults.add(IN_POST_PROCESSOR, ...caseOfId(vocabulary, `id ${id}`, id, token))
  for (const { content, id } of partsOf(tokenizer).files?.config.addedTokens ?? [])
    if (vocabulary.ids.get(content) !== id)
      faults.add(IN_ADDED_TOKENS, ...caseOfId(vocabulary, `id ${id}`, id, content))
  if (folder) await findInModel(folder, namedIn(settings), vocabulary, faults)
}

/** A stated id with the token that has it, and the token that was meant with its id. */
export function caseOfId(
  { tokens, ids }: Vocabulary,
  note: string,
  id: number,
  meant: string | undefined,
): [Place, Describe] {
  const evidence = (): Evidence => ({
    [`id ${id}`]: tokens.has(id) ? quote(tokens.get(id)!) : 'no token',
    ...(meant !== undefined && {
      meant: `${quote(meant)}, ${ids.has(meant) ? `id ${ids.get(meant)}` : 'which has no id'}`,
    }),
  })
  return [{ note }, () => ({ evidence: evidence() })]
}

function writtenBy({ post_processor: processor }: Definition): [token: string, id: number][] {
  return stepsOf(processor).flatMap(({ special_tokens: named, cls, sep }) => {
    const entries = Object.values(isRecord(named) ? named : {}) as { ids: number[]; tokens: string[] }[]
    const marks = [cls, sep].filter(Array.isArray) as [string, number][]
    return [...entries.flatMap(({ ids, tokens }) => ids.map((id, i): [string, number] => [tokens[i]!, id])), ...marks]
  })
}

async function findInModel(
  folder: ModelFolder,
  named: SpecialTokens,
  vocabulary: Vocabulary,
  faults: Faults,
): Promise<void> {
  const [model, generation] = [await readSettings(folder, 'config.json'), await readSettings(folder, GENERATION_FILE)]
  const stops = tokenIdsIn(generation, 'eos')
  for (const [file, settings] of [
    ['config.json', model],
    [GENERATION_FILE, generation],
  ] as const) {
    for (const role of ['bos', 'eos', 'pad'] as const) {
      // Older models write -1 for none.
      const stated = tokenIdsIn(settings, role).filter((id): id is number => typeof id === 'number' && id >= 0)
      const meant = named[role] as string | undefined
      const own = meant === undefined ? undefined : vocabulary.ids.get(meant)
      // Generation may stop at other tokens than the EOS, and a chat model lists both there.
      const isListed = role === 'eos' && (settings === generation || [own, ...stated].every((id) => stops.includes(id)))
      const agrees = own === undefined || stated.includes(own) || isListed
      for (const id of stated.filter((each) => !agrees || !vocabulary.tokens.has(each))) {
        const fault = role === 'pad' && vocabulary.specialIds.has(id) ? OTHER_PAD : IN_MODEL
        faults.add(fault, ...caseOfId(vocabulary, `${role}_token_id in ${file}`, id, meant))
      }
    }
  }
}
