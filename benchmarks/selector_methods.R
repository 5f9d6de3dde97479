# Times one selection method in R, with the published study's settings and one thread.
# Rscript selector_methods.R METHOD TRAIN.csv prints the CPU seconds, or NA without the package.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[2])
y <- table$outcome
x <- table[names(table) != "outcome"]
set.seed(1)

conditional <- function(columns, rows, trees) {
  control <- party::cforest_unbiased(ntree = trees, mtry = ceiling(sqrt(length(columns))))
  party::cforest(outcome ~ ., table[rows, c(columns, "outcome")], controls = control)
}
best_first <- function(forest) names(sort(party::varimp(forest, pre1.0_0 = TRUE), TRUE))

methods <- list(
  axis_sfe = list("ranger", function() {
    ranger::ranger(x = x, y = y, importance = "permutation", num.threads = 1)
  }),
  boruta = list("Boruta", function() Boruta::Boruta(x, y, getImp = Boruta::getImpRfZ, num.threads = 1)),
  rrf = list("RRF", function() RRF::RRF(x, y)),
  src = list("randomForestSRC", function() {
    options(rf.cores = 1, mc.cores = 1)
    forest <- randomForestSRC::rfsrc(
      outcome ~ ., table, ntree = 1000, nodesize = 2, nsplit = 10, mtry = ceiling((ncol(x) + 1) / 3)
    )
    randomForestSRC::max.subtree(forest)
  }),
  caret = list(c("caret", "randomForest"), function() {
    caret::rfe(x, y, sizes = seq_along(x), rfeControl = caret::rfeControl(caret::rfFuncs))
  }),
  jiang = list("party", function() {
    columns <- names(x)
    while (length(columns)) {
      forest <- conditional(columns, TRUE, 500)
      predict(forest, OOB = TRUE)
      columns <- head(best_first(forest), -1)
    }
  }),
  svetnik = list("party", function() {
    for (repetition in 1:20) {
      folds <- sample(rep_len(1:5, nrow(x)))
      for (fold in 1:5) {
        ranked <- best_first(conditional(names(x), folds != fold, 100))
        for (size in seq_along(ranked)) {
          predict(conditional(ranked[1:size], folds != fold, 100), newdata = x[folds == fold, ])
        }
      }
    }
    best_first(conditional(names(x), TRUE, 100))
  }),
  ranger = list("ranger", function() ranger::ranger(x = x, y = y, num.threads = 1))
)

method <- methods[[arguments[1]]]
if (is.null(method) || !all(sapply(method[[1]], requireNamespace, quietly = TRUE))) {
  cat("NA\n")
} else {
  cpu <- function() sum(system.time(method[[2]]())[1:2])
  seconds <- cpu()
  if (seconds < 1) seconds <- median(replicate(5, cpu()))
  cat(seconds, "\n")
}
