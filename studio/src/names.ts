// The two names that no agent may have.

export const USER = "user";
export const END = "end";
