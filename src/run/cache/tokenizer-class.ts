import { findingOfClass, type ClassFinding } from '../../tokenizers/class-difference.js'
import type { TokenizerRecipe } from '../../tokenizers/recipe.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'
import { keyOfClass } from './keys.js'
import { Store } from './store.js'

/** The warning of a tokenizer's class takes as long as thousands of rows. So it is begun beside them, and is cached too. */
export function startFindingOfClass(
  tokenizer: LoadedTokenizer,
  recipe: TokenizerRecipe,
  folder: string | undefined,
): void {
  async function cached(find: () => Promise<ClassFinding>): Promise<ClassFinding> {
    const [store, key] = [new Store(folder!), keyOfClass(recipe, partsOf(tokenizer).files!.folder.source)]
    const kept = await store.read(key)
    if (kept) return JSON.parse(kept.toString()) as ClassFinding
    const found = await find()
    await store.write(key, Buffer.from(JSON.stringify(found)))
    return found
  }
  // Whoever needs it gets the error.
  findingOfClass(tokenizer, folder === undefined ? undefined : cached).catch(() => {})
}
