/* For linking a library on its own. */
int main(void)
{
    return 0;
}
