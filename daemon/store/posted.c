#include "daemon/store/transaction.h"
