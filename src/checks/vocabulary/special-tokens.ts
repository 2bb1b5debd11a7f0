import { plural } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import type { Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import type { Engine } from '../../tokenizers/engines/engine.js'
import { referenceEngine } from '../../tokenizers/engines/reference.js'
import { readSentencePieceModel } from '../../tokenizers/files/sentencepiece-model.js'
import { looksLikeRanks } from '../../tokenizers/files/tiktoken.js'
import { addedTokensOf, modelVocabulary } from '../../tokenizers/files/tokenizer-json.js'
import { showTokens } from '../../tokenizers/show.js'
import { ROLES } from '../../tokenizers/special.js'
import type { LoadedTokenizer, TokenizerFiles } from '../../tokenizers/tokenizer.js'
import { findingIf } from '../common/findings.js'

/** SentencePiece's `user_defined_symbols`, which are its added tokens. */
export function userDefinedIds({ read: [file] }: TokenizerFiles): number[] {
  if (!file || !/\.(model(\.v\d+)?|spm)$/.test(file.name) || looksLikeRanks(file)) return []
  return readSentencePieceModel(file).pieces.flatMap(({ id, type }) => (type === 'user' ? id : []))
}

/** transformers adds what the configuration names, but other programs run the file alone. So it is the file that is judged. */
export async function specialTokenFindings(tokenizer: LoadedTokenizer, files: TokenizerFiles): Promise<Found[]> {
  const { config, file, hidden, options } = files
  // SentencePiece's control pieces are not among these: no text spells them.
  const inModel = new Set(modelVocabulary(file.definition).map(([token]) => token))
  const stated = [...addedTokensOf(file.definition), ...config.addedTokens].map(({ content }) => content)
  const added = new Set([...stated, ...(options.addTokens ?? []), ...(hidden?.values() ?? [])])
  const [missing, split] = [new Tally(), new Tally()]
  let alone: Engine | undefined
  for (const role of ROLES) {
    const [configured, id] = [config.named[role], tokenizer.special[role]]
    if (typeof configured === 'string' && !inModel.has(configured) && !added.has(configured)) {
      missing.add({ note: `${role}_token` }, () => ({ evidence: { token: quote(configured) } }))
    }
    const token = id === undefined ? '' : tokenizer.idToToken(id)!
    if (!inModel.has(token) || added.has(token) || (role === 'unk' && configured === undefined)) continue
    alone ??= await referenceEngine(file, [], false)
    const got = Array.from((await alone.encode([token], {})).ids[0]!)
    if (!got.includes(id!))
      split.add({ note: `${role}, id ${id}` }, () => ({
        evidence: { token: quote(token), becomes: showTokens(tokenizer, got, 0) },
      }))
  }

  return [
    ...missing.findings('special-token-missing', {
      summary: `${plural(missing.count, 'configured token')} not in the vocabulary`,
      cause:
        'transformers adds such a token at a new id, for which the model may have no embedding. Other programs do not.',
      fix: 'Correct its spelling in tokenizer_config.json, or add it to tokenizer.json.',
    }),
    ...split.findings('special-token-split', {
      summary: `${plural(split.count, 'special token')} that text does not encode to`,
      cause:
        'It is in the vocabulary but not among the added tokens, so a program that runs the file alone cuts its text into pieces.',
      fix: 'Register it with add_special_tokens(), and save the tokenizer again.',
    }),
  ]
}

export function padIsEos({ special: { pad, eos } }: LoadedTokenizer): Found[] {
  return findingIf(pad !== undefined && pad === eos, 'pad-is-eos', {
    summary: `padding and EOS share the id ${eos}`,
    cause: 'A collator that masks padding by its id then masks every EOS too, and the model never learns to stop.',
    fix: 'Use another token for padding, or mask by position.',
  })
}
