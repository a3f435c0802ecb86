/* The functions of squeak.h that only read: names, and what has been measured of a call. */
#include "core/measure/call.h"
#include "core/squeak.h"

#include <assert.h>

const char *squeak_version(void)
{
    return SQUEAKD_VERSION;
}

const char *squeak_status_text(int status)
{
    switch (status) {
    case SQUEAK_BAD_ARGUMENT:
        return "an argument is not valid";
    case SQUEAK_BAD_SAMPLE:
        return "a sample is not a number, or is far beyond full scale";
    case SQUEAK_FINISHED:
        return "the listener has been finished";
    default:
        return status < 0 ? "an unknown error" : "no error";
    }
}

const char *squeak_measure_name(size_t index)
{
    return index < N_MEASURES ? measure_formats[index].name : NULL;
}

int squeak_measure(const struct squeak_call *call, const char *name, double *value)
{
    for (size_t i = 0; call && name && value && i < N_MEASURES; i++)
        if (strcmp(name, measure_formats[i].name) == 0) {
            *value = call->measures.values[i];
            return SQUEAK_OK;
        }
    return SQUEAK_BAD_ARGUMENT;
}

int squeak_shape(const struct squeak_call *call, const char **shape)
{
    if (!call || !shape)
        return SQUEAK_BAD_ARGUMENT;
    *shape = call_shape_names[call->measures.shape];
    return SQUEAK_OK;
}

int squeak_contour(const struct squeak_call *call, struct squeak_pitches *contour)
{
    if (!call || !contour)
        return SQUEAK_BAD_ARGUMENT;
    *contour = call_pitches(call);
    return SQUEAK_OK;
}

int squeak_patch(const struct squeak_call *call,
                 uint8_t cells[SQUEAK_PATCH_SIDE][SQUEAK_PATCH_SIDE])
{
    static_assert(SQUEAK_PATCH_SIDE * SQUEAK_PATCH_SIDE == PATCH_CELLS, "the sizes agree");
    if (!call || !cells)
        return SQUEAK_BAD_ARGUMENT;
    memcpy(cells, call->patch.cells, PATCH_CELLS);
    return SQUEAK_OK;
}
