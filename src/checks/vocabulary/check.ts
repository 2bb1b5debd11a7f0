import { UsageError } from '../../core/errors.js'
import { Faults } from '../../core/faults.js'
import { figure, plural } from '../../core/numbers.js'
import { wholeFrom } from '../../core/options.js'
import { errorsFirst, type Advice, type Finding } from '../../core/report.js'
import { isRecord } from '../../core/values.js'
import { readSettings } from '../../tokenizers/files/config.js'
import type { Definition } from '../../tokenizers/files/tokenizer-json.js'
import { speller } from '../../tokenizers/spelling.js'
import { asTokenizer, partsOf, type TokenizerFiles } from '../../tokenizers/tokenizer.js'
import type { Check } from '../check.js'
import { findingIf } from '../common/findings.js'
import { uncoveredBytes } from './bytes.js'
import { beyondEmbedding, duplicateIds } from './ids.js'
import { findStaleFiles } from './older-files.js'
import { findUnreachable } from './reachability.js'
import { specialTokenFindings } from './special-tokens.js'
import { findMisstatedIds } from './stated-ids.js'

export interface VocabularyOptions {
  /** The number of rows in the model's embedding. By default `vocab_size` of a `config.json` beside the tokenizer. */
  embeddingSize?: number
}

export const toHaveSoundVocabulary: Check<[], VocabularyOptions> = {
  name: 'toHaveSoundVocabulary',
  subject: 'tokenizer',
  options: { embeddingSize: wholeFrom(1) },
  async plan({ name, subject, options: { embeddingSize }, context }) {
    const tokenizer = asTokenizer(name, subject)
    const { files, engine } = partsOf(tokenizer)
    const { vocabulary } = engine
    if (!files || !vocabulary)
      throw new UsageError("toHaveSoundVocabulary reads the tokenizer's files. Load it from them, not from an object.")
    const { definition } = files.file
    const spell = speller(definition)
    const tokens = [...vocabulary.tokens].map(([id, token]) => ({
      id,
      token,
      ...(vocabulary.specialIds.has(id) ? { text: token, bytes: Buffer.from(token) } : spell(token)),
    }))
    const partial = tokens.filter(({ text, bytes }) => text === undefined && bytes.length > 1).length
    const splitsSpecial = files.config.settings.split_special_tokens === true
    const unreachable = await findUnreachable(
      tokenizer,
      splitsSpecial ? tokens.filter(({ id }) => !vocabulary.specialIds.has(id)) : tokens,
      context.signal,
    )
    const disagreements = new Faults()
    await findMisstatedIds(files, vocabulary, disagreements)
    await findStaleFiles(files, vocabulary, disagreements)
    const rows = embeddingSize ?? (await configuredEmbedding(files))

    return {
      checked: tokens.length,
      read: `${plural(tokens.length, 'token')} from ${files.file.name}`,
      expected: `distinct ids${rows === undefined ? '' : ` within ${figure(rows)} embedding rows`}, whole special tokens, no byte left out, and files that agree`,
      measured: `ids up to ${figure(vocabulary.size - 1)}; ${figure(unreachable.ids.length)} unreachable, and ${figure(partial)} that hold part of a character`,
      metrics: {
        tokens: tokens.length,
        vocabularySize: vocabulary.size,
        embeddingSize: rows ?? null,
        unreachableTokens: unreachable.ids.length,
        unreachableIds: unreachable.ids,
        partialUtf8Tokens: partial,
      },
      notes:
        rows === undefined
          ? ['No embeddingSize was given and no config.json states one, so the ids were not compared with a model.']
          : [],
      findings: errorsFirst([
        ...(rows === undefined ? [] : beyondEmbedding(vocabulary, rows)),
        ...duplicateIds(definition),
        ...(await specialTokenFindings(tokenizer, files)),
        ...disagreements.findings(),
        ...uncoveredBytes(definition, vocabulary),
        ...unreachable.findings,
        ...bakedIn(definition),
      ]),
    }
  },
}

async function configuredEmbedding({ folder }: TokenizerFiles): Promise<number | undefined> {
  const model = await readSettings(folder, 'config.json')
  const sizes = [model.text_config, model.decoder, model.generator, model.text_encoder, model].map(
    (part) => isRecord(part) && part.vocab_size,
  )
  return sizes.find((size) => typeof size === 'number')
}

function bakedIn({ truncation, padding }: Definition): Finding[] {
  const advice = (what: string): Advice => ({
    cause: `transformers resets it on each call, but programs that use the Rust engine directly obey it.`,
    fix: `Set "${what}": null in tokenizer.json.`,
  })
  const summary = `the file cuts every text to ${truncation?.max_length} tokens`
  return [
    ...findingIf(Boolean(truncation), 'baked-in-truncation', { summary, ...advice('truncation') }),
    ...findingIf(Boolean(padding), 'baked-in-padding', { summary: 'the file pads every text', ...advice('padding') }),
  ]
}
