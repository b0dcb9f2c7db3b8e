/** The keys of a store's section that only `kind = postgres` takes. */
export const postgresKeys = (_folder: string) => ({});
