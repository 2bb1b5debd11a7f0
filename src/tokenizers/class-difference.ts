import type { RunContext } from '../core/context.js'
import type { RowFault } from '../core/faults.js'
import { quote } from '../core/quote.js'
import type { Case } from '../core/report.js'
import { allAddedTokens } from './added-tokens.js'
import { encodeTexts } from './encode.js'
import { mixtures, PIECES, placesOfToken } from './probe-texts.js'
import { asTransformersBuilds } from './rebuilt.js'
import { firstMismatch, showTokens } from './show.js'
import { partsOf, type LoadedTokenizer } from './tokenizer.js'

const MIXTURES = 1000

const CLASS_DIFFERS: RowFault = {
  code: 'tokenizer-class-differs',
  unit: 'tokenizer',
  what: 'whose class gives other ids in transformers than its file does',
  cause:
    'transformers 5 builds the steps of the tokenizer_class, and takes only the vocabulary from the file. This check ran the file, so a trainer may get other ids than were checked.',
  fix: 'To have both run the file, set "tokenizer_class": "PreTrainedTokenizerFast" in tokenizer_config.json. The model_type of Qwen 2 and 3.5 overrules that.\nTo check what transformers builds, load what its save_pretrained() wrote.',
}

/** What there is to say of a tokenizer's class, as plain JSON. */
export interface ClassFinding {
  isUnknown?: boolean
  example?: Case
}

const findings = new WeakMap<LoadedTokenizer, Promise<ClassFinding>>()

/** `through` may know the answer, which otherwise takes a second engine. */
export function findingOfClass(
  tokenizer: LoadedTokenizer,
  through = (find: () => Promise<ClassFinding>): Promise<ClassFinding> => find(),
): Promise<ClassFinding> {
  async function find(): Promise<ClassFinding> {
    const built = await asTransformersBuilds(tokenizer)
    if (!built) return { isUnknown: true }
    return built === tokenizer ? {} : { example: await findExample(tokenizer, built) }
  }
  if (!findings.has(tokenizer)) findings.set(tokenizer, through(find))
  return findings.get(tokenizer)!
}

/** Warns whichever check is running if transformers would not give this tokenizer's ids. */
export async function warnOfClass(tokenizer: LoadedTokenizer, { faults, notes }: RunContext): Promise<void> {
  const { isUnknown, example } = await findingOfClass(tokenizer)
  if (example) faults.addFile(CLASS_DIFFERS, example)
  if (isUnknown)
    notes.add(
      `We cannot reproduce the tokenizer class of ${tokenizer.name}, so its ids were not compared with those of transformers.`,
    )
}

/** The same for a source that tokenizes as it is read. It waits for the end, so that it is never timed. */
export function warnOfClassLater(tokenizer: LoadedTokenizer, context: RunContext): void {
  context.afterReading.add(() => warnOfClass(tokenizer, context))
}

async function findExample(own: LoadedTokenizer, built: LoadedTokenizer): Promise<Case | undefined> {
  const added = [own, built].flatMap((each) =>
    allAddedTokens(partsOf(each).files!).flatMap(({ content }) => placesOfToken(content)),
  )
  const texts = [...PIECES, ...mixtures(PIECES, MIXTURES), ...new Set(added)]
  for (const addSpecialTokens of [false, true]) {
    const tried = addSpecialTokens ? ['a'] : texts
    const [ours, theirs] = await Promise.all([
      encodeTexts(own, tried, { addSpecialTokens }),
      encodeTexts(built, tried, { addSpecialTokens }),
    ])
    const [shortest] = [...tried.keys()]
      .filter((i) => firstMismatch(ours[i]!, theirs[i]!) !== undefined)
      .sort((a, b) => oddness(tried[a]!) - oddness(tried[b]!))
    if (shortest === undefined) continue
    const { files } = partsOf(own)
    return {
      location: { file: files!.folder.source },
      note: `as ${files!.autoClass}Tokenizer${addSpecialTokens ? ', with special tokens added' : ''}`,
      evidence: {
        text: quote(tried[shortest]!, { marks: true }),
        file: showTokens(own, ours[shortest]!, 0, 8),
        transformers: showTokens(built, theirs[shortest]!, 0, 8),
      },
    }
  }
  return undefined
}

/** A short text of everyday characters makes the best example. */
function oddness(text: string): number {
  return text.length + (/[^\n -~]/.test(text) ? 100 : 0)
}
