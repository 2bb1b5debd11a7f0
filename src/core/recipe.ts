import type { RunContext } from './context.js'

/** How the documents of a feed can be read file by file on another machine. */
export interface Recipe {
  /** The `read` that it stands for. A step that replaces that one, and knows nothing of recipes, makes it void. */
  read: unknown
  /** Of the files, without any later step. */
  description: string
  list: (context: RunContext) => Promise<{ name: string; fetch(signal: AbortSignal | undefined): Promise<string> }[]>
  /** Those of `corpus`. */
  options: object
  withoutBlanks?: boolean
}

interface WithRecipe {
  read: unknown
  /** A string says why there can be none. */
  recipe?: Recipe | string
}

export function recipeOf({ read, recipe }: WithRecipe): Recipe | string | undefined {
  return typeof recipe === 'string' || recipe?.read === read ? recipe : undefined
}

/** The feed `to`, which gives what the recipe of `from` does after this change. */
export function keepRecipe<F extends WithRecipe>(from: WithRecipe, to: F, change?: Partial<Recipe>): F {
  const recipe = recipeOf(from)
  return { ...to, recipe: typeof recipe === 'object' ? { ...recipe, ...change, read: to.read } : recipe }
}
