// Apart from check.ts, since each check's version covers that file.
import { catchesSchema } from "../catches/record";
import { checkReportSchema } from "../check";

export const storedReportSchema = checkReportSchema.extend({ catches: catchesSchema.optional() });
