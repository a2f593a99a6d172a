/** The interpreter that has routerlib. Installing replaces this file. */
export const PYTHON: string = "python3";
